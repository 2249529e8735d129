# As cpu, with larger models to train. Name your own export as the file.
profile: gpu
file: cadec
gold: [cadec, twimed]
# For a detector and a tagger, if `corpora` names something to train them on.
encoders: [FacebookAI/roberta-large]
epochs: 5
min_steps: 300
learning_rate: 2.0e-5
tagger_learning_rate: 3.0e-5
batch_size: 32
