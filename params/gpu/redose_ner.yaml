# Real corpora and open, ungated models, for one 24 GB card.
profile: gpu
corpora: [reddit_drugs, phee, redose]
# Encoders of one size, so that general and biomedical pretraining can be compared.
encoders: [google-bert/bert-base-cased]
biomedical_encoders:
  - dmis-lab/biobert-base-cased-v1.2
  - microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext
larger_tagger: {model: FacebookAI/roberta-large, learning_rate: 2.0e-5, refit: true}
epochs: 5
min_steps: 300
learning_rate: 5.0e-5
batch_size: 16
llms: [hf:Qwen/Qwen2.5-7B-Instruct]
llm_posts: null
max_new_tokens: 256
