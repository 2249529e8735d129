# F1 as the papers print it, as a fraction. None of these is our measurement.
- corpus: the paper's vaccination tweets
  source: Xu et al., results
  differences: >-
    These 2,809 tweets are not public. flu_vaccine_tweets is older, has three of their five labels, and its labels are
    noisier.
  figures:
    - {method: "few-shot chain of thought, on Llama 3 70B", ours: few_shot_cot, label: Currently-Vaccinated, value: 0.8735}
    - {method: "few-shot chain of thought, on Llama 3 70B", ours: few_shot_cot, label: Currently-Unvaccinated, value: 0.9214}
    - {method: RoBERTa-large, ours: encoder, label: Currently-Vaccinated, value: 0.8609}
    - {method: RoBERTa-large, ours: encoder, label: Currently-Unvaccinated, value: 0.9170}
    - {method: "zero-shot prompt, on Llama 3 70B", ours: zero_shot, value: 0.7509}
    - {method: "zero-shot chain of thought, on Llama 3 70B", ours: zero_shot_cot, value: 0.7883}
- corpus: the paper's test tweets
  source: Xu et al., results and discussion
  differences: These 1,407 tweets are not public, and no public corpus has test results.
  figures:
    - {method: "few-shot chain of thought, on Llama 3 70B", ours: few_shot_cot, label: Currently-Positive, value: 0.8889}
    - {method: "few-shot chain of thought, on Llama 3 70B", ours: few_shot_cot, label: Currently-Negative, value: 0.8936}
    - {method: "the same in one step", ours: one_step, label: Currently-Positive, value: 0.8235}
    - {method: "the same in one step", ours: one_step, label: Currently-Negative, value: 0.840}
    - {method: RoBERTa-large, ours: encoder, label: Currently-Positive, value: 0.7727}
    - {method: RoBERTa-large, ours: encoder, label: Currently-Negative, value: 0.8182}
    - {method: "zero-shot prompt, on Llama 3 70B", ours: zero_shot, value: 0.8759}
    - {method: "zero-shot chain of thought, on Llama 3 70B", ours: zero_shot_cot, value: 0.9043}
