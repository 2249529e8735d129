# Real corpora and open, ungated models, for one 24 GB card.
profile: gpu
corpora: [cadec, twimed, ade]
folds: 5
encoders: [FacebookAI/roberta-large]
epochs: 5
min_steps: 300
learning_rate: 2.0e-5
batch_size: 32
probed_models: [google/flan-t5-large]
small_corpus: null

backbones: [Qwen/Qwen2.5-7B]
teacher: hf:Qwen/Qwen2.5-7B-Instruct
tuning_posts: null
tuning_dev_posts: 400
tuning_epochs: 3
tuning_rate: 3.0e-4
tuning_batch_size: 16

llms: [hf:Qwen/Qwen2.5-7B-Instruct]
# The LLMs get the whole first fold of the first two corpora.
llm_corpora: 2
llm_posts: 2000
calibration_posts: 200
max_new_tokens: 256
