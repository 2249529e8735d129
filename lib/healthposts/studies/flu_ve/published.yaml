# F1 as the papers print it, as a fraction. None of these is our measurement.
- corpus: the paper's vaccination tweets
  source: Xu et al., results
  differences: >-
    These 2,809 tweets are not public. flu_vaccine_tweets is older, has three of their five labels, and its labels are
    noisier.
  figures:
    - {method: "Llama 3 70B, few-shot chain of thought", label: Currently-Vaccinated, value: 0.8735}
    - {method: "Llama 3 70B, few-shot chain of thought", label: Currently-Unvaccinated, value: 0.9214}
    - {method: RoBERTa-large, label: Currently-Vaccinated, value: 0.8609}
    - {method: RoBERTa-large, label: Currently-Unvaccinated, value: 0.9170}
    - {method: "Llama 3 70B, zero-shot", value: 0.7509}
    - {method: "Llama 3 70B, zero-shot chain of thought", value: 0.7883}
- corpus: the paper's test tweets
  source: Xu et al., results and discussion
  differences: These 1,407 tweets are not public, and no public corpus has test results.
  figures:
    - {method: "Llama 3 70B, few-shot chain of thought", label: Currently-Positive, value: 0.8889}
    - {method: "Llama 3 70B, few-shot chain of thought", label: Currently-Negative, value: 0.8936}
    - {method: "The same in one step", label: Currently-Positive, value: 0.8235}
    - {method: "The same in one step", label: Currently-Negative, value: 0.840}
    - {method: RoBERTa-large, label: Currently-Positive, value: 0.7727}
    - {method: RoBERTa-large, label: Currently-Negative, value: 0.8182}
    - {method: "Llama 3 70B, zero-shot", value: 0.8759}
    - {method: "Llama 3 70B, zero-shot chain of thought", value: 0.9043}
