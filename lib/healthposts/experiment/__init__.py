"""Methods run over the same folds, with their fits stored, their scores recorded and their claims tested."""

from healthposts.experiment.datasets import Dataset, load_dataset
from healthposts.experiment.design import Arm, Design
from healthposts.experiment.runs import Run, on_shared_posts
from healthposts.experiment.study import Study

__all__ = ["Arm", "Dataset", "Design", "Run", "Study", "load_dataset", "on_shared_posts"]
