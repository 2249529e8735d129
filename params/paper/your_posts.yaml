# No paper has this notebook. Name your own export as the file.
profile: paper
file: cadec
gold: [cadec, twimed]
# For a detector and a tagger, if `corpora` names something to train them on.
encoders: [google-bert/bert-base-uncased]
epochs: 10
learning_rate: 3.0e-5
tagger_learning_rate: 3.0e-5
batch_size: 32
