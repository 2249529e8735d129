"""Every step, from detection to coding, scored against the corpora that `gold` names."""

import pandas as pd

from healthposts.data import corpus_status
from healthposts.experiment.progress import showing_progress
from healthposts.methods import ReactionFinder
from healthposts.studies.your_posts.coding_scores import score_coding, score_end_to_end
from healthposts.studies.your_posts.evaluation import Part, evaluate
from healthposts.studies.your_posts.models import Readers
from healthposts.studies.your_posts.params import YourPosts


def score_steps(params: YourPosts, readers: Readers, part: Part = "test") -> pd.DataFrame:
    """Coding is always scored on HPO. The other steps are scored only if the built-in model is used."""
    corpora = [name for name in params.gold if corpus_status(name) == "at hand"]
    model, steps = readers.chain[-1], []
    with showing_progress("scoring against gold"):
        if corpora and isinstance(model, ReactionFinder):
            steps.append(evaluate(model, part, corpora))
        if "cadec" in corpora:
            steps.append(score_coding(part))
        if "cadec" in corpora and isinstance(model, ReactionFinder):
            steps.append(score_end_to_end(model, part))
    return pd.concat(steps, ignore_index=True) if steps else pd.DataFrame()
