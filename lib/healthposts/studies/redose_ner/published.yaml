# F1 as the papers print it, as a fraction. None of these is our measurement.
- corpus: redose_full
  source: the ReDose paper, section 4.2
  metric: exact_f1
  differences: >-
    This is ReDose with its text, which only its authors can supply. Given that, we hold a fifth of the training file
    back for development, cut sentences with another splitter, and word the prompts ourselves.
  figures:
    - {method: fine-tuned BERT, label: DRUG, value: 0.882, ours: sentence_tagger}
    - {method: BiomedBERT, label: DRUG, value: 0.843}
    - {method: fine-tuned BERT, label: EFFECT, value: 0.298, ours: sentence_tagger}
    - {method: BERT with BiLSTM-CRF, label: EFFECT, value: 0.291, ours: crf_tagger}
    - {method: BioBERT, label: EFFECT, value: 0.230}
    - {method: BioBERT with BiLSTM-CRF, label: EFFECT, value: 0.231}
    - {method: BiomedBERT, label: EFFECT, value: 0.043}
- corpus: redose_full
  source: the ReDose paper, abstract and section 4.3
  metric: document_f1
  differences: The same, and the figures without a label pool DRUG and EFFECT.
  figures:
    - {method: "Llama 3 70B, one-shot", subset: without DOSE, value: 0.70, ours: one_shot}
    - {method: "GPT-4, one-shot", subset: without DOSE, value: 0.55}
    - {method: "Llama 3 70B, one-shot", label: DRUG, value: 0.79}
    - {method: "GPT-4, one-shot", label: DRUG, value: 0.72}
    - {method: "Llama 3 8B, one-shot", label: DRUG, value: 0.55, ours: one_shot}
    - {method: Llama 3 8B with retrieval, label: DRUG, value: 0.75, ours: retrieval}
    - {method: "Llama 3 8B, one-shot", label: EFFECT, value: 0.05, ours: one_shot}
    - {method: Llama 3 8B with retrieval, label: EFFECT, value: 0.07, ours: retrieval}
- corpus: reddit_drugs
  source: Explosion, the corpus's makers
  metric: exact_f1
  differences: The same evaluation file. We hold a fifth of the training file back for development.
  figures:
    - {method: their best model, value: 0.806, ours: tagger, highest: true}
