"""The methods that this notebook can train, and what `--check` looks at."""

from collections.abc import Mapping

from healthposts.coding import open_coder
from healthposts.data import corpus_status
from healthposts.data.splits import Splits
from healthposts.errors import InputError
from healthposts.experiment import Arm, Dataset, Design
from healthposts.experiment.setup import first_corpora, load_labelled, training
from healthposts.experiment.work import Work
from healthposts.methods import EncoderClassifier, EncoderTagger, ReactionFinder
from healthposts.prompting.embeddings import EMBEDDER
from healthposts.studies.your_posts.models import check_models, is_trained, reviewed_posts, uses_builtin
from healthposts.studies.your_posts.params import YourPosts
from healthposts.studies.your_posts.reading import PostStream

TASKS = ("adr", "drug_reactions")


def builtin_work(params: YourPosts, datasets: Mapping[str, Dataset], splits: Splits) -> Work:
    encoders = ReactionFinder().base_models if uses_builtin(params) else ()
    return Work(fits=bool(params.extra_training), models=[*encoders, EMBEDDER])


def check_inputs(params: YourPosts) -> list[str]:
    check_models(params)
    reviewed_posts(params)
    if params.vocabulary:
        open_coder(params.vocabulary)
    notes = [
        f"gold: {name} was not found and will be skipped." for name in params.gold if corpus_status(name) == "missing"
    ]
    try:
        for corpus in (corpus for corpus in params.corpora if corpus_status(corpus) == "at hand"):
            for task in TASKS:
                load_labelled(params, corpus, [task])
        return notes if corpus_status(params.file) == "downloadable" else notes + PostStream(params).check()
    except InputError as error:
        hint = "Here `file` names the posts to describe, and `corpora` those that models are trained on."
        raise InputError(f"{error} {hint}") from error


ARMS: dict[str, Arm[YourPosts]] = {
    "builtin": Arm(
        "built-in model",
        "A small encoder that marks drugs and events, and gives each event its status and its drug.",
        other_work=builtin_work,
        trivial=True,  # It fills in for the others, whatever `methods` says.
    ),
    "detector": Arm(
        "detector",
        "An encoder that is fine-tuned to say whether a post reports a reaction.",
        lambda params, dataset: EncoderClassifier(model=params.encoders[0], **training(params)),
        lambda params, splits: first_corpora(splits, int(is_trained(params, "detector"))),
    ),
    "tagger": Arm(
        "tagger",
        "An encoder that is fine-tuned to mark drugs and reactions.",
        lambda params, dataset: EncoderTagger(
            model=params.encoders[0], **training(params, learning_rate=params.tagger_learning_rate)
        ),
        lambda params, splits: first_corpora(splits, int(is_trained(params, "tagger"))),
    ),
}

DESIGN = Design(notebook="06_your_posts", params=YourPosts, tasks=TASKS, arms=ARMS, check_inputs=check_inputs)
