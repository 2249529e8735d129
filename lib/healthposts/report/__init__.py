"""What the notebooks show: tables, figures and highlighted posts."""

from healthposts.report.choices import committees, saved_best, winners
from healthposts.report.code import source
from healthposts.report.drawing import Figure
from healthposts.report.figures import confusion, learning_curves, score_figure, svm_grid
from healthposts.report.markup import note, sentence, table
from healthposts.report.quotes import examples, mistakes, posts, prompt, quotable, tags
from healthposts.report.score_tables import score_grid, scores
from healthposts.report.tables import (
    claims,
    commonest_strings,
    corpora,
    costs,
    methods,
    published,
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
    "methods",
    "mistakes",
    "note",
    "posts",
    "prompt",
    "published",
    "quotable",
    "saved_best",
    "score_figure",
    "score_grid",
    "scores",
    "sentence",
    "source",
    "span_counts",
    "splits",
    "svm_grid",
    "table",
    "tags",
    "winners",
]
