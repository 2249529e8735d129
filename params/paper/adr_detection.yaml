# The paper's corpora, models and settings.
profile: paper
corpora: [cadec, twimed]
folds: 5
# The paper trains no plain encoder, so these are our choice.
encoders: [google-bert/bert-base-uncased]
epochs: 10
learning_rate: 3.0e-5
batch_size: 32
probed_models: []

backbones:
  - meta-llama/Meta-Llama-3-8B
  - meta-llama/Llama-2-7b-hf
  - Qwen/Qwen2.5-7B
  - Qwen/Qwen3-8B
  # This one needs its makers' own code, which healthposts never runs, so it is skipped with a notice.
  - zai-org/chatglm3-6b
# Here and in llms, the paper's model is gpt-4o, which OpenAI shuts down on 2027-01-14. This is its successor.
# Its request budget covers the whole study: --check prints the tokens that you will pay for.
teacher: {model: "openai:gpt-6-luna", temperature: 0.1, max_requests: 120000}
tuning_posts: null
tuning_dev_posts: null
tuning_epochs: 10
tuning_rate: 3.0e-4
tuning_precision: 4bit
tuning_temperature: 0.1
lora_dropout: 0.05
# The paper's appendices were not available, so these two are our choice.
lora_rank: 16
tuning_batch_size: 16

llms:
  - {model: "openai:gpt-6-luna", temperature: 0.1, max_requests: 120000}
  # DeepSeek no longer serves V3. Serve its open weights yourself, and give the address here.
  - {model: "openai:deepseek-ai/DeepSeek-V3", base_url: "http://127.0.0.1:8000/v1", temperature: 0.1}
llm_posts: null
shots: 5
cluster_counts: [3, 5, 8]
calibration_posts: 0
max_new_tokens: 512
