"""What the LLMs are asked about each corpus."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from healthposts.data import CATALOGUE
from healthposts.errors import InputError
from healthposts.methods.digit import load_digit_task
from healthposts.prompting import load_task

ANY_CONDITION = "a personal health condition or symptom"


class Question(BaseModel):
    """A task's name or file, and its topic if it takes one. A plain string is a topic for `self_report`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    task: str = "self_report"
    topic: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        return {"topic": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        load_digit_task(self.task, topic=self.topic)
        return self

    @property
    def wording(self) -> str:
        definition = load_task(self.task, topic=self.topic).definition
        return definition.with_topic(definition.question)


def question_for(corpus: str, questions: Mapping[str, Question], topic: str | None) -> Question:
    """The corpus's entry in `questions`, where a file may go without its extension; or else what suits it."""
    by_name = {name.casefold(): question for name, question in questions.items()}
    if listed := by_name.get(corpus.casefold()) or by_name.get(corpus.casefold().partition(".")[0]):
        return listed
    if corpus == "sample_self_report":
        return Question(topic=topic)
    # The catalogue's other Yes and No corpora are about reactions, but smm4h_labels can hold any SMM4H task.
    if corpus in CATALOGUE and corpus != "rhmd" and not (corpus == "smm4h_labels" and topic):
        return Question(task="adr")
    if questions and not topic and corpus not in CATALOGUE:
        raise InputError(
            f"questions has no entry for {corpus}. Name the file after one of {', '.join(questions)}, or set topic."
        )
    return Question(topic=topic or ANY_CONDITION)
