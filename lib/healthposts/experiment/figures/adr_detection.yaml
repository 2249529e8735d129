# F1 as the papers print it, as a fraction. None of these is our measurement.
- corpus: cadec
  source: Li and Lin, tables 2 and 4
  differences: >-
    The paper draws its five folds at random, so sentences of one review fall on both sides; ours keep reviews whole.
    It counts 7,474 sentences with 2,478 positive, where the corpus has 7,597 and 2,854. It tuned 8B models and
    prompted GPT-4o, and does not calibrate.
  figures:
    - {method: LLaMA-DetectionADR, value: 0.9267}
    - {method: KnowCAGE (best discriminative model), value: 0.9040, ours: encoder}
    - {method: DetectionADRGPT, value: 0.8729}
    - {method: "GPT-4o, few-shot", value: 0.8142, ours: few_shot}
    - {method: "GPT-4o, zero-shot", value: 0.8054, ours: zero_shot}
- corpus: twimed
  source: Li and Lin, tables 3 and 5
  differences: >-
    The paper had the text of 625 tweets, 232 of them positive; which tweets survive depends on when they were
    fetched. It tuned 8B models and prompted GPT-4o, and does not calibrate.
  figures:
    - {method: LLaMA-DetectionADR, value: 0.8613}
    - {method: KnowCAGE (best discriminative model), value: 0.8440, ours: encoder}
    - {method: DetectionADRGPT, value: 0.8280}
    - {method: "GPT-4o, few-shot", value: 0.8113, ours: few_shot}
    - {method: "GPT-4o, zero-shot", value: 0.7979, ours: zero_shot}
