# Real corpora and open, ungated models, for one 24 GB card.
profile: gpu
# No public corpus has test results or unvaccinated writers, so the bundled samples stand in.
corpora: [flu_vaccine_tweets, sample_flu_test, sample_flu_vaccine]
folds: 5
encoders: [FacebookAI/roberta-large]
epochs: 5
min_steps: 300
learning_rate: 2.0e-5
batch_size: 32
llms: [hf:Qwen/Qwen2.5-7B-Instruct]
llm_corpora: null
llm_posts: null
calibration_posts: 200
shots: 2
max_new_tokens: 256
