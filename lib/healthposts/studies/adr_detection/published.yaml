# F1 as the paper prints it, as a fraction. None of these is our measurement.
- corpus: cadec
  source: Li and Lin, tables 2, 4, 6 and 8
  differences: >-
    The paper draws its five folds at random, so sentences of one review fall on both sides; ours keep reviews whole.
    It counts 7,474 sentences with 2,478 positive, where the corpus has 7,597 and 2,854. It tunes Llama 3 8B on every
    training post with GPT-4o's rationales, prompts GPT-4o with a person's, and does not calibrate.
  figures:
    - {method: "LLaMA-DetectionADR (Llama 3 8B)", value: 0.9267, ours: cot_tuned, highest: true}
    - {method: "LLaMA-DetectionADR, one instruction", value: 0.9222, ours: tuned_one_instruction}
    - {method: "LLaMA-DetectionADR, no chain of thought", value: 0.9186, ours: tuned_no_cot}
    - {method: "Llama 3 8B, plain fine-tuning", value: 0.9178, ours: plain_tuned}
    - {method: "Bal-LLaMA", value: 0.9240}
    - {method: "DetectionADRGPT (GPT-4o)", value: 0.8729, ours: clustered_cot}
    - {method: "DetectionADRGPT, random examples", value: 0.8589, ours: random_cot}
    - {method: "DetectionADRGPT, no chain of thought", value: 0.8429, ours: clustered_no_cot}
    - {method: "DetectionADRGPT, no examples", value: 0.8207, ours: zero_shot_cot}
    - {method: "GPT-4o, few-shot", value: 0.8142, ours: few_shot}
    - {method: "GPT-4o, zero-shot", value: 0.8054, ours: zero_shot}
    - {method: "DeepSeek-V3, few-shot", value: 0.7860}
    - {method: "DeepSeek-V3, zero-shot", value: 0.7788}
    - {method: "KnowCAGE", value: 0.9040, ours: encoder}
    - {method: "DMFE", value: 0.8901}
    - {method: "KESDT", value: 0.8782}
    - {method: "ANNSA", value: 0.8306}
    - {method: "ATL", value: 0.6354}
    - {method: "CRNN", value: 0.6352}
    - {method: "HTR-MSA", value: 0.6118}
    - {method: "CNN + transfer", value: 0.6091}
    - {method: "CNN + corpus", value: 0.5669}
- corpus: twimed
  source: Li and Lin, tables 3, 5, 7 and 9
  differences: >-
    The paper had the text of 625 tweets, 232 of them positive; which tweets survive depends on when they were
    fetched. Its models are as for cadec.
  figures:
    - {method: "LLaMA-DetectionADR (Llama 3 8B)", value: 0.8613, ours: cot_tuned, highest: true}
    - {method: "LLaMA-DetectionADR, one instruction", value: 0.8574, ours: tuned_one_instruction}
    - {method: "LLaMA-DetectionADR, no chain of thought", value: 0.8555, ours: tuned_no_cot}
    - {method: "Llama 3 8B, plain fine-tuning", value: 0.8517, ours: plain_tuned}
    - {method: "Bal-LLaMA", value: 0.8550}
    - {method: "DetectionADRGPT (GPT-4o)", value: 0.8280, ours: clustered_cot}
    - {method: "DetectionADRGPT, random examples", value: 0.8222, ours: random_cot}
    - {method: "DetectionADRGPT, no chain of thought", value: 0.8160, ours: clustered_no_cot}
    - {method: "DetectionADRGPT, no examples", value: 0.8049, ours: zero_shot_cot}
    - {method: "GPT-4o, few-shot", value: 0.8113, ours: few_shot}
    - {method: "GPT-4o, zero-shot", value: 0.7979, ours: zero_shot}
    - {method: "DeepSeek-V3, few-shot", value: 0.7910}
    - {method: "DeepSeek-V3, zero-shot", value: 0.7904}
    - {method: "KnowCAGE", value: 0.8440, ours: encoder}
    - {method: "CGEM", value: 0.8390}
    - {method: "ATL", value: 0.6781}
    - {method: "CRNN", value: 0.6746}
    - {method: "CNN + transfer", value: 0.6542}
    - {method: "HTR-MSA", value: 0.6507}
    - {method: "ANNSA", value: 0.6418}
    - {method: "CNN + corpus", value: 0.6100}
