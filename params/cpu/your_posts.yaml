# The built-in model on real reviews, scored against gold. Name your own export as the file.
profile: cpu
file: cadec
gold: [cadec, twimed]
# For a detector and a tagger, if `corpora` names something to train them on.
epochs: 3
min_steps: 100
learning_rate: 1.0e-4
tagger_learning_rate: 2.0e-4
batch_size: 32
