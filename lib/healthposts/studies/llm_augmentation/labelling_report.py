"""Tables of study 5: the LLM as classifier, as annotator and as filter."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from healthposts.experiment import Run, Study
from healthposts.experiment.published import published_figures
from healthposts.experiment.runs import split_name
from healthposts.methods.prompted import Prompted
from healthposts.posts import Post
from healthposts.report.markup import Html, note, sentence, stack, table
from healthposts.report.quotes import WITHHELD, highlight, prompt
from healthposts.scores import interval_text, paired_test
from healthposts.scores.score import RATES
from healthposts.studies.llm_augmentation.annotation import Annotation
from healthposts.studies.llm_augmentation.filtering import Filtered
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.questions import question_for

Row = Mapping[str, Any]
Rows = Sequence[Row]

ROLES = {"consistency": "consistency", "annotations": "annotator", "filters": "filter", "generated_posts": "augmenter"}


def by_corpus(rows: Rows, cells: Callable[[Row], Row]) -> Html:
    """A table for each corpus, which keeps them narrow enough for a phone."""
    return stack(
        sentence(f"On {corpus}:") + table([cells(row) for row in rows if row["corpus"] == corpus])
        for corpus in dict.fromkeys(row["corpus"] for row in rows)
    )


def questions(study: Study[LlmAugmentation]) -> Html:
    asked = {corpus: question_for(corpus, study.params.questions, study.params.topic) for corpus in study.splits}
    return table([{"Corpus": corpus, "Question": question.wording} for corpus, question in asked.items()])


def prompt_of(study: Study[LlmAugmentation], arm: str, post: Post) -> Html:
    """What a zero-shot classifier sends for this post, with the first corpus's question."""
    methods = study.methods_of(arm, next(iter(study.splits))).values()
    return stack([prompt(method.prompt_for(post)) for method in methods if isinstance(method, Prompted)][:1])


def over_folds(study: Study[LlmAugmentation], rows: Rows) -> Html:
    def cells(row: Row) -> Row:
        rates = {rate.capitalize(): plus_minus(row[rate]) for rate in RATES}
        return {"Method": study.title(row["method"]), "Folds": row["folds"], **rates}

    several = [row for row in rows if row["folds"] > 1]
    return by_corpus(several, cells) if several else sentence("Only one fold ran here. Set folds to 5 to see a spread.")


def off_format(rows: Rows) -> Html:
    def cells(row: Row) -> Row:
        scores = {"F1, those as wrong": row["f1_as_wrong"], "F1, those as 0": row["f1_as_0"]}
        return {"LLM": row["llm"], "Off format": f"{row['off_format']:.1%} of {row['posts']:,}", **scores}

    return by_corpus(rows, cells)


def consistency(rows: Rows) -> Html:
    def cells(row: Row) -> Row:
        same = {"Same digit three times": f"{row['consistent']:,} of {row['posts']:,} posts"}
        llm = f"{row['llm']}, at temperature {row['temperature']:g}"
        return {"LLM": llm, **same, "Off format": f"{row['off_format']:.1%}"}

    return by_corpus(rows, cells)


def annotated_posts(study: Study[LlmAugmentation], found: Sequence[Annotation]) -> Html:
    """The training posts to which the first LLM gave its highest, its middle and its lowest score."""
    if not found or not study.may_quote(study.datasets[found[0].corpus]):
        return WITHHELD
    first = found[0]
    rows = [
        {"Post": highlight(gold.text, ()), "Score": first.answers[gold.id].score}
        | {"LLM's label": given.label, "Gold label": gold.label}
        for gold, given in zip(first.gold.folds[0].train, first.split.folds[0].train, strict=True)
    ]
    ranked = sorted(rows, key=lambda row: row["Score"] or 0, reverse=True)
    return table([ranked[0], ranked[len(ranked) // 2], ranked[-1]])


def annotations(found: Sequence[Annotation]) -> Html:
    """How the LLM's labels compare with the corpus's."""

    def cells(row: Row) -> Row:
        shares = {"Gold Yes": f"{row['gold_yes']:.0%}", "LLM's Yes": f"{row['llm_yes']:.0%}"}
        rates = {rate.capitalize(): row[rate] for rate in RATES}
        return {"LLM": row["llm"], "Posts": row["posts"], **shares, **rates, "Unusable": row["unusable"] or None}

    stuck = [
        sentence(f"On {each.corpus}, {each.llm} gave a whole fold one label, so nothing can be trained on its labels.")
        for each in found
        if not each.is_trainable
    ]
    return stack([by_corpus([each.row() for each in found], cells), *stuck])


def f1_lost(study: Study[LlmAugmentation], rivals: Sequence[tuple[Run, Run]]) -> Html:
    """What the LLM's labels cost an encoder, in the paper and, on real corpora, here."""
    figures = published_figures(study.design.name)
    rows = [("The paper", each.method, each.label, f"{each.value:.2f}") for each in figures]
    for gold, rival in (pair for pair in rivals if not pair[0].dataset.is_sample):
        gap, model = paired_test(gold.score(), rival.score()), gold.method.pretrained
        llm = split_name(rival.name)[1].removesuffix(f"@{model}")
        lost = f"{gap.estimate:.2f} ({interval_text(gap.low, gap.high, '.2f')})"
        rows.append((f"This run, {gold.corpus}", str(model), llm, lost))
    apart = [] if len(rows) > len(figures) else [sentence("No score of this run is comparable with these.")]
    columns = ("From", "Encoder", "Labels by", "F1 lost")
    lines = [dict(zip(columns, row, strict=True)) for row in rows]
    return stack([table(lines), *apart, note(f"{figures[0].source}: {figures[0].differences}")])


def filters(filtered: Sequence[Filtered]) -> Html:
    """The labelling that each filter saves, and the test posts labelled Yes that it keeps."""

    def cells(row: Row) -> Row:
        labels = f"{row['labels_with']:,} of {row['labels_without']:,} ({row['labels_saved']:.0%} saved)"
        recall = {"Recall (95% interval)": f"{row['recall']:.3f} ({interval_text(*row['recall_interval'])})"}
        return {"LLM": row["llm"], "Labels needed": labels, "Test posts passed": f"{row['test_passed']:.0%}", **recall}

    stuck = [
        sentence(f"On {each.corpus}, what {each.llm} passes lacks one of the labels, so nothing is trained behind it.")
        for each in filtered
        if not each.is_trainable
    ]
    return stack([by_corpus([each.row() for each in filtered], cells), *stuck])


def spending(study: Study[LlmAugmentation]) -> Html:
    """Requests and tokens in the roles that are not classifiers."""

    def cells(row: Row) -> Row:
        tokens = {"Tokens in": row["prompt_tokens"], "Tokens out": row["completion_tokens"] or None}
        return {"Role": row["role"], "LLM": row.get("llm") or row["augmenter"], "Requests": row["requests"], **tokens}

    rows = [row | {"role": role} for finding, role in ROLES.items() for row in study.findings.get(finding, ())]
    return by_corpus(rows, cells)


def plus_minus(summary: Row) -> str:
    return f"{summary['mean']:.3f}" + ("" if summary["sd"] is None else f" ± {summary['sd']:.3f}")
