"""What was chosen on development posts: the best method, and a committee's members."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from healthposts.experiment import Run, Study
from healthposts.experiment.runs import title_of
from healthposts.report.markup import Html, note, sentence, table


def winners(best: Sequence[Run]) -> Html:
    """Which method each "best" run is."""
    rows = []
    for run in best:
        wins = Counter(title_of(name, run.titles) for name, _ in run.choices)
        names = [f"{name} in {count} of {len(run.choices)} folds" for name, count in wins.most_common()]
        rows.append(
            {
                "Corpus": run.corpus,
                "Posts": (run.subset or "all").replace("_", " "),
                "Best on development posts": ", ".join(names if len(wins) > 1 else wins),
                "Its F1 there": fmean(f1 for _, f1 in run.choices),
            }
        )
    return table(rows)


def saved_best(study: Study[Any]) -> Html:
    """Which model is saved as models/best."""
    if not study.best:
        return note("No model of this run is saved as models/best.")
    run, reason = study.best
    corpora = ", ".join(each.name for each in (run.dataset, *run.pooled_with))
    return sentence(
        f"models/best is {run.title}, trained on {corpora}." + (f" It was chosen {reason}." if reason else "")
    )


def committees(runs: Sequence[Run]) -> Html:
    """Who joined each committee in the first fold, with the development F1 after each step."""
    return table(
        [
            {
                "Corpus": run.corpus,
                "Method": run.title,
                "Members, with F1 as each joined": ", ".join(
                    f"{title_of(step['member'], run.titles)} ({step['f1']:.3f})" for step in details["members"]
                ),
                "Weight": f"{details['outside_weight']:g}",
                "F1": details.get("dev_f1", details.get("chosen_f1")),
            }
            for run in runs
            for details in [run.fits[0].details]
        ]
    )
