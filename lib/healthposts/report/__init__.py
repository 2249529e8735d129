"""What the notebooks show: tables, figures and highlighted posts."""

from healthposts.report.choices import committees, saved_best, winners
from healthposts.report.drawing import Figure
from healthposts.report.figures import confusion, learning_curves, score_figure, svm_grid
from healthposts.report.markup import note, sentence, table
from healthposts.report.quotes import examples, mistakes, posts, prompt, quotable, tags
from healthposts.report.tables import (
    claims,
    commonest_strings,
    corpora,
    costs,
    published,
    scores,
    span_counts,
    splits,
)

__all__ = [
    "Figure",
    "claims",
    "committees",
    "commonest_strings",
    "confusion",
    "corpora",
    "costs",
    "examples",
    "learning_curves",
    "mistakes",
    "note",
    "posts",
    "prompt",
    "published",
    "quotable",
    "saved_best",
    "score_figure",
    "scores",
    "sentence",
    "span_counts",
    "splits",
    "svm_grid",
    "table",
    "tags",
    "winners",
]
