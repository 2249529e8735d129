# The paper's tasks, models and settings.
profile: paper
# Name each task's table after its entry in questions, and list the two that get the grid first:
#   -p corpora depression.csv,copd.csv,breast_cancer.tsv,medication_change.tsv,pregnancy_outcome.tsv,covid.tsv
corpora: [smm4h_labels]
questions:
  depression: depression
  copd: chronic obstructive pulmonary disease (COPD)
  breast_cancer: breast cancer
  medication_change: a change in their medication regimen
  pregnancy_outcome: an adverse pregnancy outcome
  covid: a potential case of COVID-19
  # Change this to the task whose files are in that corpus's folder.
  smm4h_labels: breast cancer
folds: 5
methods: [svm, encoder, zero_shot_digit, consistency, llm_labels, filter, augmentation]
encoders: [FacebookAI/roberta-base, vinai/bertweet-base, sarkerlab/SocBERT-base]
# The paper's supplement was not available. These are the first author's settings in other work.
epochs: 10
learning_rate: 2.0e-5
batch_size: 32
# Here and in augmenters, these are the successors of the paper's gpt-3.5-turbo and gpt-4, which are retired.
llms: [openai:gpt-5.6-terra, openai:gpt-5.6-sol]
llm_posts: null
calibration_posts: 0
consistency_posts: 100
consistency_temperature: null
annotator: zero_shot_digit
annotated_posts: null
filter_recall: null
augmenters: [openai:gpt-5.6-terra, openai:gpt-5.6-sol]
augmentation_style: list
paraphrase_tokens: 100
grid_corpora: 2
source_posts: null
source_words: null
grid_shares: [0.2, 0.4, 0.6, 0.8, 1.0]
grid_counts: [0, 1, 2, 3, 4, 5]
grid_subsets: null
