"""Study 1's methods: what each is, how it is built from the parameters, and which posts it gets."""

from healthposts.experiment import Arm, Design
from healthposts.experiment.setup import for_llms, training
from healthposts.methods import (
    EncoderClassifier,
    Method,
    PromptedClassifier,
    SameLabel,
    Svm,
)
from healthposts.studies.adr_detection.params import AdrDetection


def encoders(params: AdrDetection) -> list[Method]:
    return [EncoderClassifier(model=name, **training(params)) for name in params.encoders]


def prompts(params: AdrDetection, shots: int) -> list[Method]:
    settings = params.model_dump(include={"seed", "calibration_posts"})
    return [
        PromptedClassifier(llm=llm, shots=shots, template=params.prompt_template, **settings) for llm in params.llms
    ]


ARMS: dict[str, Arm[AdrDetection]] = {
    "always_yes": Arm(
        "always Yes",
        "The trivial baseline: it flags every post.",
        lambda params, dataset: SameLabel(),
        trivial=True,
    ),
    "svm": Arm(
        "SVM",
        "A support vector machine on TF-IDF phrases of one to four words.",
        lambda params, dataset: Svm(),
    ),
    "encoder": Arm(
        "fine-tuned encoder",
        "A pretrained encoder such as BERT, with all its weights trained on the labels.",
        lambda params, dataset: encoders(params),
    ),
    "zero_shot": Arm(
        "zero-shot prompt",
        "An LLM that is told the task and shown no example.",
        lambda params, dataset: prompts(params, shots=0),
        for_llms,
    ),
}

DESIGN = Design(notebook="01_adr_detection", params=AdrDetection, tasks=("adr",), arms=ARMS)
