# F1 as the papers print it, as a fraction. None of these is our measurement.
- corpus: redose
  source: the ReDose paper, section 4.2
  metric: exact_f1
  differences: The public release of ReDose has no text, so nothing here can be scored on it.
  figures:
    - {method: BERT, label: DRUG, value: 0.882}
    - {method: BiomedBERT, label: DRUG, value: 0.843}
    - {method: BERT, label: EFFECT, value: 0.298}
- corpus: redose
  source: the ReDose paper, section 4.3
  metric: document_f1
  differences: The public release of ReDose has no text, so nothing here can be scored on it.
  figures:
    - {method: "Llama 3 70B, one-shot", label: DRUG, value: 0.79}
    - {method: "Llama 3 8B, retrieval", label: DRUG, value: 0.75}
    - {method: "Llama 3 8B, one-shot", label: DRUG, value: 0.55}
- corpus: reddit_drugs
  source: Explosion, the corpus's makers
  metric: exact_f1
  differences: The same evaluation file. We hold a fifth of the training file back for development.
  figures:
    - {method: their best model, value: 0.806, ours: tagger}
