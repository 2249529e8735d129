# The paper's corpora, models and settings.
profile: paper
# The paper's tweets are not public. With them, give the paths of the two files here.
corpora: [flu_vaccine_tweets, sample_flu_test, sample_flu_vaccine]
encoders: [google-bert/bert-large-uncased, FacebookAI/roberta-large, vinai/bertweet-large]
epochs: 10
learning_rate: 5.0e-5
batch_size: 32
max_tokens: 256
llms:
  - model: openai:meta-llama/Meta-Llama-3-70B-Instruct
    base_url: http://127.0.0.1:8000/v1
    temperature: 0.2
    top_p: 0.2
llm_corpora: null
llm_posts: null
shots: 2
calibration_posts: 0
max_new_tokens: 512
classifier: few_shot_cot
