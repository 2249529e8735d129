# F1 of the supervised models that Gope and Wang quote, as a fraction. None of these is our measurement.
- corpus: asu_chop
  <<: &tweets
    source: Gope and Wang, tables 2 to 5
    metric: cocos_f1
    differences: >-
      Quoted from Kayesh et al., whose preparation splits by annotation row and drops most tweets without a reaction.
  figures:
    - {method: CRF, value: 0.6122}
    - {method: Cocos, value: 0.7710}
    - {method: CausalBLSTM, value: 0.7468}
    - {method: CharMHA, value: 0.7596}
    - {method: CharCausalMHA, value: 0.7568}
    - {method: MHA, value: 0.7622}
    - {method: CausalMHA, value: 0.7594}
    - {method: SCAN, value: 0.7607}
- corpus: smm4h_spans
  <<: *tweets
  figures:
    - {method: CRF, value: 0.4834}
    - {method: Cocos, value: 0.6134}
    - {method: CausalBLSTM, value: 0.6202}
    - {method: CharMHA, value: 0.6422}
    - {method: CharCausalMHA, value: 0.6303}
    - {method: MHA, value: 0.6292}
    - {method: CausalMHA, value: 0.6285}
    - {method: SCAN, value: 0.6273}
- corpus: web_radr
  <<: *tweets
  figures:
    - {method: CRF, value: 0.3900}
    - {method: Cocos, value: 0.6108}
    - {method: CausalBLSTM, value: 0.5961}
    - {method: CharMHA, value: 0.5951}
    - {method: CharCausalMHA, value: 0.5776}
    - {method: MHA, value: 0.6518}
    - {method: CausalMHA, value: 0.6408}
    - {method: SCAN, value: 0.6507}
- corpus: all_tweets
  <<: *tweets
  figures:
    - {method: CRF, value: 0.5280}
    - {method: Cocos, value: 0.6672}
    - {method: CausalBLSTM, value: 0.6500}
    - {method: CharMHA, value: 0.6702}
    - {method: CharCausalMHA, value: 0.6753}
    - {method: MHA, value: 0.6731}
    - {method: CausalMHA, value: 0.6741}
    - {method: SCAN, value: 0.6825}
- corpus: ade
  source: Gope and Wang, table 12
  metric: cocos_f1
  differences: Quoted from Haq et al. and Yan et al., who used their own splits and scorers.
  figures:
    - {method: GloVe, value: 0.94}
    - {method: BERT, value: 0.96}
    - {method: Yan et al., value: 0.91}
