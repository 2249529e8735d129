"""Two small designs, with which the shared code is tested apart from any real study."""

from functools import partial

from healthposts.experiment import Arm, Design, Study
from healthposts.experiment.params.prompting import LabelParams, SpanParams
from healthposts.experiment.setup import for_llms, load_marked, split_marked, training
from healthposts.methods import EncoderClassifier, Lexicon, PromptedClassifier, SameLabel, Svm

DEFAULTS = {
    "corpora": ["sample_adr"],
    "read_options": {},
    "folds": 1,
    "seed": 13,
    "encoders": ["sentence-transformers/all-MiniLM-L6-v2"],
    "epochs": 1,
    "min_steps": 0,
    "learning_rate": 1e-4,
    "batch_size": 16,
    "max_tokens": 256,
    "engine": "local",
    "profile": "demo",
    "quote_posts": True,
    "llms": ["hf:google/flan-t5-small"],
    "llm_posts": 12,
    "shots": 2,
    "calibration_posts": 0,
    "max_new_tokens": 48,
    "span_definitions": {},
    "extra_training": [],
}


class Toy(Design):
    @property
    def defaults(self):
        return {name: DEFAULTS.get(name) for name in self.params.model_fields}


def prompts(params, dataset, shots=True):
    settings = {"shots": params.shots * shots, "calibration_posts": params.calibration_posts}
    return [PromptedClassifier(llm=llm, **settings) for llm in params.llms]


LABELS = Toy(
    notebook="07_labels",
    params=LabelParams,
    tasks=("adr",),
    arms={
        "always_yes": Arm("always Yes", "It flags every post.", lambda *_: SameLabel(), trivial=True),
        "svm": Arm("SVM", "It counts words.", lambda *_: Svm(costs=[2])),
        "encoder": Arm(
            "fine-tuned encoder",
            "It reads in context.",
            lambda params, _: [EncoderClassifier(model=name, **training(params)) for name in params.encoders],
        ),
        "zero_shot": Arm("zero-shot prompt", "It is only asked.", partial(prompts, shots=False), for_llms),
        "few_shot": Arm("few-shot prompt", "It sees examples.", prompts, for_llms),
    },
    paper_methods=("few_shot",),
)
SPANS = Toy(
    notebook="08_spans",
    params=SpanParams,
    tasks=("adr_spans",),
    arms={"lexicon": Arm("lexicon", "It looks phrases up.", lambda *_: Lexicon(), trivial=True)},
    load=load_marked,
    split=split_marked,
)


def opened(design=LABELS, **values):
    """A study whose corpora are loaded and split."""
    study = Study(design, values)
    study.split(study.load())
    return study
