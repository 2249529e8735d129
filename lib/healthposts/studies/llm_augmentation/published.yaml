# The paper's text gives no F1, only differences in F1, as means over its six tasks. None of these is our measurement.
- corpus: six sets of tweets
  metric: f1_lost
  source: Guo et al., Results
  differences: >-
    The paper's figures are means over its six tasks, with standard deviations of 0.10 to 0.11 for GPT-3.5 and 0.07 to
    0.08 for GPT-4. Its corpora, LLMs and encoders are not ours, and it trains on four fifths of the posts.
  figures:
    - {method: RoBERTa, label: GPT-3.5, value: 0.24}
    - {method: BERTweet, label: GPT-3.5, value: 0.25}
    - {method: SocBERT, label: GPT-3.5, value: 0.23}
    - {method: RoBERTa, label: GPT-4, value: 0.16}
    - {method: BERTweet, label: GPT-4, value: 0.16}
    - {method: SocBERT, label: GPT-4, value: 0.14}
