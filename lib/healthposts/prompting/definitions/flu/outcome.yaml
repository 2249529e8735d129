# The first of the two steps into which flu_test is split.
kind: classification
question: What was the writer's own flu test result, whenever it was?
labels:
  Positive: The writer tested positive for flu, or was diagnosed with it.
  Negative: The writer tested negative for flu, or had it ruled out.
  Other: The post gives no flu result of the writer's own. It is about someone else, is general, or is unclear.
steps:
  - Decide whether the post is about the writer's own test for flu, and not for COVID-19 or another illness.
  - Decide whether the result was positive or negative.
