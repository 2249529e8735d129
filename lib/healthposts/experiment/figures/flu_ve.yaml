# F1 as the papers print it, as a fraction. None of these is our measurement.
- corpus: the paper's own tweets
  source: Xu et al., results
  differences: >-
    The paper's 4,216 tweets are not public. flu_vaccine_tweets is older, has three of its five vaccination labels,
    and its labels are noisier.
  figures:
    - {method: "Llama 3 70B, few-shot chain of thought", label: Currently-Vaccinated, value: 0.8735}
    - {method: RoBERTa-large, label: Currently-Vaccinated, value: 0.8609}
    - {method: "Llama 3 70B, few-shot chain of thought", label: Currently-Positive, value: 0.8889}
    - {method: RoBERTa-large, label: Currently-Positive, value: 0.7727}
