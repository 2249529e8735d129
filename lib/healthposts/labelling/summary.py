"""What a labelling run did."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from healthposts.data import Account
from healthposts.labelling.batches import Answers
from healthposts.llm import ModelSpec


@dataclass
class Summary:
    """`rows` = `labelled` + `failed` + `left_out`. `columns` gives the output's name for label, score and the rest.

    `usage` has each LLM's requests and tokens, those of cached replies included. `resumed` rows were found finished.
    `notices` say how far to trust the models, and `read` which of the input's columns and rows were used.
    `terms` counts the reactions by their term, or by None if they got none.
    """

    out: Path
    columns: dict[str, str]
    precision: str = "full"
    resumed: int = 0
    labelled: int = 0
    failed: int = 0
    left_out: int = 0
    spans: int = 0
    first_error: str | None = None
    labels: Counter[str] = field(default_factory=Counter)
    usage: dict[ModelSpec, Counter[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    read: Account = field(default_factory=Account)
    terms: Counter[str | None] = field(default_factory=Counter)

    @property
    def rows(self) -> int:
        return self.labelled + self.failed + self.left_out

    def count(self, answers: Answers, llms: list[ModelSpec | None]) -> None:
        for row in answers.rows:
            if row is None:
                self.left_out += 1
            elif row.error:
                self.failed += 1
                self.first_error = self.first_error or row.error
            else:
                self.labelled += 1
                self.spans += len(row.spans or ())
                self.terms.update(reaction["term"] for reaction in row.reactions or ())
                if row.label is not None:
                    self.labels[row.label] += 1
        for llm, spent in zip(llms, answers.usage, strict=True):
            if llm:
                self.usage.setdefault(llm, Counter()).update(spent)

    def __str__(self) -> str:
        lines = [
            f"{self.out}: {self.rows:,} rows, {self.labelled:,} labelled, {self.failed:,} failed, "
            f"{self.left_out:,} left out for having no text.",
            *self.read.lines(),
        ]
        if self.labels:
            lines.append("Labels: " + ", ".join(f"{label} {count:,}" for label, count in self.labels.most_common()))
        if "spans" in self.columns:
            lines.append(f"Spans: {self.spans:,}")
        if "reactions" in self.columns:
            commonest = ", ".join([f"{term} {count:,}" for term, count in self.terms.most_common(6) if term][:5])
            coded = f"Reactions: {self.terms.total():,}, of which {self.terms.total() - self.terms[None]:,} have a term"
            lines.append(f"{coded}. The commonest: {commonest}" if commonest else coded)
        for llm, spent in self.usage.items():
            sent, received = spent["prompt_tokens"], spent["completion_tokens"]
            cost = llm.cost(sent, received)
            price = "" if cost is None else f", costing {cost:,.2f} at your prices"
            lines.append(f"{llm.name}: {spent['requests']:,} requests, {sent:,} tokens in and {received:,} out{price}")
            if llm.precision is None and llm.used_precision == "int8":
                lines.append(f"{llm.name} ran in int8, the fastest precision on this processor.")
        if self.precision != "full":
            lines.append(f"The saved models ran in {self.precision}.")
        if self.resumed:
            lines.append(f"{self.resumed:,} rows had been finished by an earlier run.")
        if self.first_error:
            lines.append(f"The first failure: {self.first_error}")
        if renamed := [f"{name} for {usual}" for usual, name in self.columns.items() if name != usual]:
            lines.append(f"The input's own columns are unchanged, so the new ones are: {', '.join(renamed)}.")
        return "\n".join([*lines, *self.notices])
