# Models trained on cadec, for a laptop. Name your own export as the file.
profile: cpu
file: sample_adr
# Without cadec, the model-written sample teaches more about patients' posts than ade's case reports do.
corpora: [cadec, sample_adr]
epochs: 3
min_steps: 100
learning_rate: 1.0e-4
tagger_learning_rate: 2.0e-4
batch_size: 32
