"""What the phrase matcher did: how each span was found, what it added to a score, and what it let through."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from healthposts.experiment.runs import Run
from healthposts.experiment.study import Study
from healthposts.methods.matched import MatchedTagger
from healthposts.prompting.grounding import MATCHES
from healthposts.prompting.matcher import SIMILAR
from healthposts.scores.score import Score, Tally


def how_matched(study: Study[Any], runs: Sequence[Run]) -> list[dict[str, Any]]:
    """For each run, its spans by how they matched, and its overlap F1 with and without the matcher."""
    rows = []
    for run in runs:
        if isinstance(run.method, MatchedTagger):
            posts = {run.corpus: study.posts_for(run.family)[run.corpus]}
            (plain,) = study.run({run.name: run.method.without_matcher()}, posts, part_of=run.family)
            counts = Counter(span.extra["match"] for each in run.predictions for span in each.spans)
            rows.append(
                {
                    "corpus": run.corpus,
                    "method": run.name,
                    **{match: counts[match] for match in (*MATCHES, SIMILAR)},
                    "ungrounded": sum(len(each.ungrounded) for each in run.predictions),
                    "f1": run.score("overlap").f1,
                    "f1_without_matcher": plain.score("overlap").f1,
                }
            )
    return rows


def false_grounding(decoys: Sequence[Run]) -> list[dict[str, Any]]:
    """For each run of a `Decoy`, the share of its phrases that were grounded, and that landed on a marked span."""
    rows = []
    for run in decoys:
        tallies = []
        for post, each in zip(run.posts, run.predictions, strict=True):
            asked = bool(each.spans or each.ungrounded)
            landed = any(span.overlaps(marked) for span in each.spans for marked in post.spans)
            tallies.append(Tally(right=bool(each.spans), predicted=asked, found=landed, gold=asked))
        shares = Score(run.posts, tallies)
        if shares.total.predicted:
            low, high = shares.intervals()["precision"]
            scope = {"corpus": run.corpus, "method": run.name, "phrases": shares.total.predicted}
            rows.append(scope | {"grounded": shares.precision, "low": low, "high": high, "landed": shares.recall})
    return rows


def matcher_finding(rows: Sequence[dict[str, Any]]) -> list[str]:
    """A sentence on the first row of `false_grounding`, if there is one."""
    return [
        f"Given {row['phrases']:,} reactions that posts of "
        f"{row['corpus']} do not contain, the paper's phrase matcher turned {row['grounded']:.0%} of them into spans."
        for row in rows[:1]
    ]
