# Real corpora and open, ungated models, for one 24 GB card.
profile: gpu
corpora: [ade, cadec]
folds: 5
encoders: [FacebookAI/roberta-large]
epochs: 5
min_steps: 300
learning_rate: 2.0e-5
batch_size: 32
llms: [hf:Qwen/Qwen2.5-1.5B-Instruct, hf:Qwen/Qwen2.5-7B-Instruct]
llm_posts: 2000
max_new_tokens: 256
reasoning_shots: 0
reasoning_tokens: 512
detection_posts: null
calibration_posts: 200
