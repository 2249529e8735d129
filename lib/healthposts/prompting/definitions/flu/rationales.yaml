# Reasoning for an example that brings none of its own, by column and label. It is model-written.
rationale:
  Currently-Vaccinated: The shot is the writer's own, and has been had. That was since 1 September, so in this season.
  Currently-Unvaccinated: The writer speaks of their own shot, and has gone without it. That holds for this season.
  Previously-Vaccinated: The shot is the writer's own, and has been had. That was before 1 September, so in an earlier season.
  Possibly-Vaccinated: The shot is the writer's own, but it is only planned. It has not been had this season.
  Other: The post does not say that the writer had, refused or plans a flu shot, so the season does not matter.
outcome_rationale:
  Currently-Positive: &positive The result is the writer's own, and it is for flu. Flu was found.
  Currently-Negative: &negative The result is the writer's own, and it is for flu. Flu was ruled out.
  Previously-Positive: *positive
  Previously-Negative: *negative
  Other: The post gives no flu result that is the writer's own.
season_rationale:
  Currently-Positive: &current The test was since 1 September, so in the season of the post.
  Currently-Negative: *current
  Previously-Positive: &earlier The test was before 1 September, so in an earlier season.
  Previously-Negative: *earlier
  Other: There is no result of the writer's own to date.
