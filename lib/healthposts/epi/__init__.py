"""From labelled posts to epidemiological estimates."""

from healthposts.epi.adjusted import logistic_regression, mantel_haenszel, pool_strata
from healthposts.epi.classifying import choose_classifiers, classify
from healthposts.epi.cohort import Author, Rules, cells, place_authors
from healthposts.epi.effectiveness import Effectiveness, vaccine_effectiveness
from healthposts.epi.post_table import PostTable, read_post_table
from healthposts.epi.seasons import Scenario, simulate_seasons
from healthposts.epi.sheets import read_sheet, write_authors, write_sheet
from healthposts.epi.signals import DRUG, REACTION, Signal, count_terms, pairs_by_author, reporting_odds
from healthposts.epi.simulated_cohort import simulate_cohort
from healthposts.epi.surveillance import PublishedTable, cdc_interim_2019
from healthposts.epi.trends import Trend, yes_share
from healthposts.epi.validation import corrected, draw_sample, filled_from, validate
from healthposts.epi.weekly import weekly_curve

__all__ = [
    "DRUG",
    "REACTION",
    "Author",
    "Effectiveness",
    "PostTable",
    "PublishedTable",
    "Rules",
    "Scenario",
    "Signal",
    "Trend",
    "cdc_interim_2019",
    "cells",
    "choose_classifiers",
    "classify",
    "corrected",
    "count_terms",
    "draw_sample",
    "filled_from",
    "logistic_regression",
    "mantel_haenszel",
    "pairs_by_author",
    "place_authors",
    "pool_strata",
    "read_post_table",
    "read_sheet",
    "reporting_odds",
    "simulate_cohort",
    "simulate_seasons",
    "vaccine_effectiveness",
    "validate",
    "weekly_curve",
    "write_authors",
    "write_sheet",
    "yes_share",
]
