# Real corpora and open, ungated models, for one 24 GB card.
profile: gpu
corpora: [rhmd, twimed]
folds: 5
encoders: [FacebookAI/roberta-large]
epochs: 5
min_steps: 300
learning_rate: 2.0e-5
batch_size: 32
llms: [hf:Qwen/Qwen2.5-7B-Instruct]
llm_posts: null
calibration_posts: 200
consistency_posts: 100
annotator: zero_shot_digit
annotated_posts: null
filter_recall: null
augmenters: [hf:Qwen/Qwen2.5-1.5B-Instruct, hf:Qwen/Qwen2.5-7B-Instruct]
augmentation_style: list
paraphrase_tokens: 100
# About the size of the paper's two training sets, and the length of tweets.
source_posts: 600
source_words: 50
grid_shares: [0.2, 0.4, 0.6, 0.8, 1.0]
grid_counts: [0, 1, 3, 5]
grid_subsets: 1
