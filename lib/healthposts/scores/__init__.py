"""Scores for labels and spans, with intervals and paired tests."""

from healthposts.scores.labels import best_threshold, is_yes_no, score_labels
from healthposts.scores.reporting import disproportionality
from healthposts.scores.score import Difference, Score, interval_text, paired_test
from healthposts.scores.spans import Match, score_spans

__all__ = [
    "Difference",
    "Match",
    "Score",
    "best_threshold",
    "disproportionality",
    "interval_text",
    "is_yes_no",
    "paired_test",
    "score_labels",
    "score_spans",
]
