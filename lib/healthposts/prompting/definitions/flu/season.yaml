# The second of the two steps into which flu_test is split.
kind: classification
question: Was the writer's flu test in the current season?
labels:
  Yes: The writer got a flu result in the current season.
  No: The writer got a flu result in an earlier season.
  Other: The post gives no flu result of the writer's own.
steps:
  - Find the words that say when the test was.
  - Use the posting date to decide which season that was in.
show_date: true
