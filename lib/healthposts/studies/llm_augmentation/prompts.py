"""The prompted classifiers of study 5, each with its corpus's own question."""

from collections.abc import Sequence

from healthposts.llm import ModelSpec
from healthposts.methods import DigitClassifier, PromptedClassifier
from healthposts.methods.prompted import Prompted
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.questions import question_for


def digit_prompt(params: LlmAugmentation, corpus: str, llm: ModelSpec) -> DigitClassifier:
    question = question_for(corpus, params.questions, params.topic)
    return DigitClassifier(llm=llm, template=params.digit_template, **question.model_dump())


def yes_no_prompt(params: LlmAugmentation, corpus: str, llm: ModelSpec, shots: int = 0) -> PromptedClassifier:
    question = question_for(corpus, params.questions, params.topic)
    settings = params.model_dump(include={"seed", "calibration_posts"}) | question.model_dump()
    return PromptedClassifier(llm=llm, shots=shots, template=params.prompt_template, **settings)


def annotators(params: LlmAugmentation, corpus: str) -> dict[str, Prompted]:
    """The classifiers that annotate and filter, by LLM."""
    build = digit_prompt if params.annotator == "zero_shot_digit" else yes_no_prompt
    return {name: build(params, corpus, llm) for name, llm in by_name(params.llms).items()}


def repeaters(params: LlmAugmentation, corpus: str) -> dict[str, DigitClassifier]:
    """The classifiers of the consistency check, by LLM."""
    own = {} if params.consistency_temperature is None else {"temperature": params.consistency_temperature}
    llms = by_name(params.llms).items()
    return {name: digit_prompt(params, corpus, llm.model_copy(update=own)) for name, llm in llms}


def by_name(llms: Sequence[ModelSpec]) -> dict[str, ModelSpec]:
    """One model can be listed twice, with other settings."""
    names = [llm.name for llm in llms]
    return {f"{llm.name}-{n}" if names.count(llm.name) > 1 else llm.name: llm for n, llm in enumerate(llms, 1)}
