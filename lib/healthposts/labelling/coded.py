"""A batch's reactions with their terms, as a list for programs and as a line for a reader of spreadsheets."""

from collections import defaultdict
from collections.abc import Sequence

from healthposts.coding import CodedReaction, Terminology
from healthposts.labelling.batches import Answer
from healthposts.posts import Reaction


def with_terms(rows: Sequence[Answer | None], terminology: Terminology) -> list[Answer | None]:
    found = [[Reaction(**reaction) for reaction in (row and row.reactions) or ()] for row in rows]
    return [
        row and row._replace(reactions=[each._asdict() for each in coded], reaction_terms=_in_a_line(coded))
        for row, coded in zip(rows, terminology.code(found, [row and row.drug_column for row in rows]), strict=True)
    ]


def _in_a_line(reactions: Sequence[CodedReaction]) -> str:
    """Such as 'sertraline: Nausea, Insomnia; no drug named: "felt off"'. A reaction without a term is quoted."""
    by_drug = defaultdict[str, dict[str, None]](dict)
    for reaction in reactions:
        name = (reaction.term or f'"{reaction.text}"') + " (another person)" * (reaction.who == "other")
        by_drug[reaction.drug or "no drug named"][name] = None
    return "; ".join(f"{drug}: {', '.join(names)}" for drug, names in by_drug.items())
