"""How detectors do on corpora that they did not learn from."""

from collections.abc import Sequence

from markupsafe import Markup

from healthposts.report.markup import Html, note, stack, table
from healthposts.scores import interval_text
from healthposts.studies.adr_detection.transfer import Detector


def across_corpora(detectors: Sequence[Detector]) -> Html:
    """A row per detector and a column per corpus."""
    corpora = {corpus: score.n for each in detectors for corpus, score in each.scores.items()}
    rows = [
        {
            "Method": each.run.name,
            "Trained on": ", ".join(each.trained_on),
            **{f"{corpus} ({posts:,} posts)": _cell(each, corpus) for corpus, posts in corpora.items()},
            "Mean development F1": each.dev_f1,
        }
        for each in detectors
    ]
    parts = [table(rows)]
    if len(corpora) < 2:
        parts.append(note("This run has one corpus. Name two or more in corpora to see how a detector travels."))
    return stack(parts)


def _cell(detector: Detector, corpus: str) -> Markup | None:
    if (score := detector.scores.get(corpus)) is None:
        return None
    unseen = detector.trained_on and corpus not in detector.trained_on
    cell = Markup("<b>{:.3f}</b> ({})" if unseen else "{:.3f} ({})")
    return cell.format(score.f1, interval_text(*score.intervals()["f1"], ".2f"))
