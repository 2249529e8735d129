"""Study 3's methods: what each is, how it is built from the parameters, and which posts it gets."""

from collections.abc import Sequence
from dataclasses import replace

from healthposts.data import CATALOGUE, corpus_status
from healthposts.data.corpora.reddit import is_redose
from healthposts.errors import InputError
from healthposts.experiment import Arm, Dataset, Design
from healthposts.experiment.design import named
from healthposts.experiment.setup import first_corpora, for_llms, load_marked, split_marked, training
from healthposts.methods import Committee, CrfTagger, EncoderTagger, Lexicon, Method, RefitTagger, SentenceTagger
from healthposts.methods.committee import VOTERS
from healthposts.methods.sentence_prompts import PromptedSentenceTagger
from healthposts.prompting.examples import Strategy
from healthposts.studies.redose_ner.params import RedoseNer


def load(params: RedoseNer, corpus: str, tasks: Sequence[str]) -> Dataset:
    """A user's copy of ReDose with its text gets a fixed name, under which the paper's figures stand beside it."""
    dataset = load_marked(params, corpus, tasks, all_types=True)
    if dataset.source:
        return dataset
    if not any(post.text.replace("_", "").strip() for post in dataset.posts):
        raise InputError(
            f"The text of {corpus} is masked by underscores, so nothing can be trained on it. "
            "To count ReDose's public release, name redose. Only its authors can supply the text."
        )
    if not is_redose(dataset.posts):
        return dataset
    source = replace(CATALOGUE["redose"], masked=False, terms="Those that its authors gave you")
    return replace(dataset, name="redose_full", source=source)


def is_first(params: RedoseNer, dataset: Dataset) -> bool:
    """Whether this is the first of the corpora that can be trained on."""
    available = (name for name in params.corpora if corpus_status(name) != "missing")
    first = next(name for name in available if not (name in CATALOGUE and CATALOGUE[name].masked))
    return dataset.name == (first if first in CATALOGUE else load(params, first, DESIGN.tasks).name)


def post_taggers(params: RedoseNer, dataset: Dataset) -> dict[str, Method]:
    taggers = named("tagger", [EncoderTagger(model=name, **training(params)) for name in params.encoders])
    for larger in params.larger_tagger if params.larger_tagger and is_first(params, dataset) else ():
        for kind in (EncoderTagger, RefitTagger) if larger.refit else (EncoderTagger,):
            tagger = kind(model=larger.model, **training(params, larger))
            taggers[f"tagger@{tagger.pretrained}"] = tagger
    return taggers


def sentence_taggers(params: RedoseNer, kind: type[SentenceTagger], drop_entity_free: bool) -> list[Method]:
    encoders = dict.fromkeys([*params.encoders, *params.biomedical_encoders])
    return [kind(model=name, drop_entity_free=drop_entity_free, **training(params)) for name in encoders]


def committees(params: RedoseNer, dataset: Dataset) -> list[Method]:
    """One, if at least two of this run's taggers can vote."""
    arms = filter(params.wants, ("tagger", "sentence_tagger"))
    taggers = (each for arm in arms for each in named(arm, ARMS[arm].methods(params, dataset)).items())
    candidates = {name: tagger for name, tagger in taggers if tagger.kind in VOTERS}
    return [Committee.model_validate({"candidates": candidates})] if len(candidates) > 1 else []


def prompts(params: RedoseNer, dataset: Dataset, shots: int, examples: Strategy) -> list[Method]:
    settings = params.model_dump(include={"seed", "max_new_tokens", "drop_entity_free"})
    settings |= {"task": dataset.prompt_task, "template": params.prompt_template}
    return [PromptedSentenceTagger(llm=llm, shots=shots, examples=examples, **settings) for llm in params.llms]


def demo_tagger() -> Method:
    return EncoderTagger(**training(DESIGN.parameters()))


ARMS: dict[str, Arm[RedoseNer]] = {
    "lexicon": Arm(
        "word list",
        "The trivial baseline: it marks the phrases that were marked in the training posts.",
        lambda params, dataset: Lexicon(),
        trivial=True,
    ),
    "tagger": Arm("post tagger", "A fine-tuned encoder that tags each word of a whole post.", post_taggers),
    "sentence_tagger": Arm(
        "sentence tagger",
        "The paper's main method: a fine-tuned encoder that tags one sentence at a time.",
        lambda params, dataset: sentence_taggers(params, SentenceTagger, params.drop_entity_free),
    ),
    "entity_free_ablation": Arm(
        "entity-free ablation",
        "The sentence tagger with the opposite choice on whether to learn from sentences that hold no entity.",
        lambda params, dataset: sentence_taggers(params, SentenceTagger, not params.drop_entity_free)[:1],
        lambda params, splits: first_corpora(splits, 1),
    ),
    "crf_tagger": Arm(
        "BiLSTM-CRF tagger",
        "The paper's sentence tagger with two more layers, which score a whole sequence of tags.",
        lambda params, dataset: sentence_taggers(params, CrfTagger, params.drop_entity_free),
    ),
    "committee": Arm("committee", "Our own: the post and sentence taggers vote on each word.", committees),
    "one_shot": Arm(
        "one-shot prompt",
        "The paper's plain prompt: an LLM sees one fixed example of each type.",
        lambda params, dataset: prompts(params, dataset, 1, "per_label"),
        for_llms,
    ),
    "retrieval": Arm(
        "retrieval prompt",
        "The paper's better prompt: an LLM sees the training sentences nearest in meaning.",
        lambda params, dataset: prompts(params, dataset, params.shots, "nearest"),
        for_llms,
    ),
}

DESIGN: Design[RedoseNer] = Design(
    notebook="03_redose_ner",
    params=RedoseNer,
    tasks=("drugs",),
    arms=ARMS,
    # The paper also tries a CRF and fixed examples, and finds neither better than these.
    paper_methods=("sentence_tagger", "retrieval"),
    load=load,
    split=split_marked,
)
