"""Tasks, which build prompts and parse replies, and the choice of their examples."""

from healthposts.llm import parse_label
from healthposts.prompting.classification import ClassificationTask
from healthposts.prompting.definition import TASK_NAMES
from healthposts.prompting.embeddings import Clusters, cluster, embed
from healthposts.prompting.examples import Examples, choose_examples
from healthposts.prompting.extraction import ExtractionTask
from healthposts.prompting.grounding import locate
from healthposts.prompting.loading import load_task
from healthposts.prompting.rationales import Explainer, teacher_prompt
from healthposts.prompting.task import Task
from healthposts.prompting.template import CONNECTIVE, flu_season

__all__ = [
    "CONNECTIVE",
    "TASK_NAMES",
    "ClassificationTask",
    "Clusters",
    "Examples",
    "Explainer",
    "ExtractionTask",
    "Task",
    "choose_examples",
    "cluster",
    "embed",
    "flu_season",
    "load_task",
    "locate",
    "parse_label",
    "teacher_prompt",
]
