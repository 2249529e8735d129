# F1 as the papers print it, as a fraction. None of these is our measurement.
- corpus: ade
  source: Gope and Wang, tables 11 and 12
  metric: cocos_f1
  subset: positives
  differences: >-
    The paper draws 1,000 of the rows that have an effect; we merge rows into sentences and split by article.
    Its BERT figure is quoted from Haq et al., who used their own split and scorer. Our encoder also trains on
    sentences without an effect, which makes it more cautious on those with one; the encoder for positives does not.
  figures:
    - {method: "BERT, beside our encoder for all sentences", value: 0.96, ours: tagger}
    - {method: BERT, value: 0.96, ours: positives_tagger, highest: true}
    - {method: "GPT-4o-mini, zero-shot", value: 0.90, ours: zero_shot}
    - {method: "GPT-4o-mini, three-shot", value: 0.84, ours: few_shot}
    - {method: "GPT-4o-mini, chain of thought", value: 0.88, ours: chain_of_thought}
- corpus: ade
  source: Gope and Wang, table 13
  subset: positives
  differences: >-
    Every LLM there has a precision of 1.0, on 500 texts from a set the size of the file of positives, so it
    probably had no negatives. We set it beside our score on positives alone.
  figures:
    - {method: "GPT-4, detection", value: 0.98, ours: detection}
- corpus: smm4h_spans
  source: Gope and Wang, tables 3 and 7
  metric: cocos_f1
  subset: positives
  differences: >-
    The paper uses the preparation of Kayesh et al., which splits by annotation row and drops most tweets without a
    reaction. We keep each tweet on one side.
  figures:
    - {method: "GPT-4, zero-shot", value: 0.79, ours: zero_shot}
    - {method: "GPT-4, three-shot", value: 0.82, ours: few_shot}
    - {method: "GPT-4, chain of thought", value: 0.78, ours: chain_of_thought}
    - {method: CharMHA (best supervised model), value: 0.6422, ours: tagger}
- corpus: asu_chop
  source: Gope and Wang, table 6
  metric: cocos_f1
  subset: positives
  differences: As for smm4h_spans.
  figures:
    - {method: "GPT-4, zero-shot", value: 0.88, ours: zero_shot}
    - {method: "GPT-4, three-shot", value: 0.85, ours: few_shot}
    - {method: "GPT-4, chain of thought", value: 0.83, ours: chain_of_thought}
- corpus: web_radr
  source: Gope and Wang, table 8
  metric: cocos_f1
  subset: positives
  differences: As for smm4h_spans.
  figures:
    - {method: "GPT-4, zero-shot", value: 0.78, ours: zero_shot}
    - {method: "GPT-4, three-shot", value: 0.79, ours: few_shot}
    - {method: "GPT-4, chain of thought", value: 0.70, ours: chain_of_thought}
