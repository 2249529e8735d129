"""The steps of the paper's two methods, shown one at a time. No LLM's weights are read."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from healthposts.experiment import Run, Study
from healthposts.methods import TunedLlm
from healthposts.posts import YES, Post
from healthposts.prompting import Examples, embed
from healthposts.report.drawing import PALETTE, Figure, canvas, finish
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.report.quotes import WITHHELD, highlight
from healthposts.studies.adr_detection.builders import students
from healthposts.studies.adr_detection.design import TUNED
from healthposts.torch_support.hub import model_revision, quiet_transformers

SOURCES = {
    "written": "came with the post or the worksheet",
    "teacher": "are the teacher's",
    "spans": "were made from the marked words, with no teacher",
    "contradicting": "were made from the marked words, because the teacher's contradicted the label",
    "unusable": "were made from the marked words, because the teacher's failed or had no verdict",
}
TOKEN = Markup(
    '<span style="display:inline-block;white-space:pre;margin:1px;padding:0 2px;border-radius:3px;{}">{}</span>'
)
READ, SCORED = "border:1px solid #8886", "border:1px solid #b45500;background:#f7d4bd;color:#1a1a1a;font-weight:bold"


def rationales(counts: Mapping[str, int]) -> Html:
    """Where the rationales came from."""
    parts = [f"{counts[source]:,} {words}" for source, words in SOURCES.items() if source in counts]
    if len(parts) > 1:
        return sentence(f"Of {sum(counts.values()):,} rationales, {'; '.join(parts)}.")
    return sentence(" ".join(f"All {n:,} rationales {SOURCES[source]}." for source, n in counts.items()))


def first_student(study: Study[Any]) -> TunedLlm | None:
    """The paper's method on the first backbone, unless this run fine-tunes no LLM."""
    return next(iter(students(study.params)), None) if any(map(study.posts_for, TUNED)) else None


def loss_tokens(student: TunedLlm | None, posts: Sequence[Post]) -> Html:
    """Each post as the tokens that it is trained on, with those that carry loss marked."""
    if student is None:
        return note(NOTHING_RAN)
    from healthposts.llm.local.loading import chat_format
    from healthposts.llm.local.weights import Source

    source = Source(student.backbone, model_revision(student.backbone))
    with quiet_transformers():
        chat = chat_format(_without_weights(student.backbone), source)
    parts = []
    for prompt, answer in (student.example_for(chat, post) for post in posts):
        tokens = [
            TOKEN.format(style, chat.tokenizer.decode([token]).replace("\n", "↵"))
            for style, ids in ((READ, prompt), (SCORED, answer))
            for token in ids
        ]
        parts.append(Html(Markup("<p>{}</p>").format(Markup("").join(tokens))))
        parts.append(note(f"The last {len(answer)} of these {len(tokens)} tokens carry loss."))
    return stack(parts)


def weights(student: TunedLlm | None) -> Html:
    """The shapes of one adapter, and how many weights are frozen and trained in all."""
    if student is None:
        return note(NOTHING_RAN)
    from peft.tuners.lora import LoraLayer

    from healthposts.methods.lora import add_adapters

    with quiet_transformers():
        network = add_adapters(_without_weights(student.backbone), student.rank, student.alpha, student.dropout)
    layers: list[Any] = [module for module in network.modules() if isinstance(module, LoraLayer)]
    linear = sum(layer.in_features * layer.out_features for layer in layers)
    trained, total = network.get_nb_trainable_parameters()
    counts = {
        "Linear layers, frozen" + ", in 4 bits" * (student.precision == "4bit"): linear,
        "Embeddings and the rest, frozen": total - trained - linear,
        "Adapters, trained": trained,
    }
    inputs, outputs, rank = layers[0].in_features, layers[0].out_features, student.rank
    return sentence(
        f"{student.pretrained} gets {len(layers):,} adapters. In the first, W is {outputs:,} × {inputs:,}, or "
        f"{outputs * inputs:,} weights. B is {outputs:,} × {rank} and A is {rank} × {inputs:,}, "
        f"or {rank * (inputs + outputs):,} together."
    ) + table([{"Part": part, "Weights": count, "Share": f"{count / total:.1%}"} for part, count in counts.items()])


def replies(study: Study[Any], runs: Sequence[Run], method: str, each: int = 2) -> Html:
    """What a method wrote about the first few test posts of each label."""
    if not (run := next((run for run in runs if run.family == method), None)):
        return note(NOTHING_RAN)
    if not study.may_quote(run.dataset):
        return WITHHELD
    pairs = list(zip(run.posts, run.predictions, strict=True))
    shown = [pair for label in run.dataset.labels for pair in [p for p in pairs if p[0].label == label][:each]]
    return table([{"Label and post": _labelled(post), "Reply": said.reply} for post, said in shown])


def cluster_map(chosen: Examples) -> Figure | Html:
    """The training posts on the two main axes of their embeddings, with the chosen ones marked."""
    if (found := chosen.clusters) is None:
        return note(NOTHING_RAN)
    from sklearn.decomposition import PCA

    points = PCA(2, random_state=0).fit_transform(found.embeddings)
    size = min(26, 4 + 7000 / len(points))
    with canvas(4) as figure:
        ax = figure.subplots()
        for number, row in enumerate(found.central):
            (xs, ys), (x, y), colour = points[found.assignment == number].T, points[row], PALETTE[number % len(PALETTE)]
            ax.scatter(xs, ys, color=colour, marker="o^sPD"[number % 5], s=size, alpha=0.6, linewidth=0)
            ax.scatter(x, y, color="white", s=260, edgecolor=colour, linewidth=3, zorder=3)
            ax.text(x, y, str(number + 1), ha="center", va="center_baseline", weight="bold", zorder=4)
        ax.set(xlabel="First principal component", ylabel="Second principal component")
        return finish(
            figure, f"{len(points):,} training posts in {len(found.central)} clusters, each with its chosen post."
        )


def central_posts(study: Study[Any], chosen: Examples) -> Html:
    """Each cluster of the first corpus, and the post that stands for it."""
    if (found := chosen.clusters) is None:
        return note(NOTHING_RAN)
    is_yes = np.array([post.label == YES for post in chosen.candidates])
    quoted = study.may_quote(study.datasets[next(iter(study.splits))])
    rows = [
        {
            "Cluster": number + 1,
            "Posts": int(members.sum()),
            "Yes": f"{is_yes[members].mean():.0%}",
            "Chosen post": _labelled(post) if quoted else f"Labelled {post.label}",
        }
        for number, post in enumerate(chosen.posts)
        for members in [found.assignment == number]
    ]
    return table(rows) if quoted else table(rows) + WITHHELD


def distances(chosen: Examples, posts: Sequence[Post]) -> Html:
    """From each post's embedding to each cluster's centre, with the shortest in bold."""
    if (found := chosen.clusters) is None:
        return note(NOTHING_RAN)
    rows = []
    for post, vector in zip(posts, embed([post.text for post in posts]), strict=True):
        gaps = np.linalg.norm(found.centres - vector, axis=1)
        cells = [Markup("<b>{:.2f}</b>" if gap == gaps.min() else "{:.2f}").format(gap) for gap in gaps]
        rows.append(
            {"Label and post": _labelled(post), **{f"To {number}": cell for number, cell in enumerate(cells, 1)}}
        )
    return table(rows)


def worksheet(path: Path | None) -> Html:
    return note(f"The worksheet is {path.name}, in this study's folder." if path else "No worksheet was written.")


def _labelled(post: Post) -> Markup:
    return Markup("<b>{}:</b> {}").format(post.label, highlight(post.text, ()))


def _without_weights(backbone: str) -> Any:
    """The network's shapes alone. Nothing is allocated, so this is as quick for 8 billion weights as for a few."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    config = AutoConfig.from_pretrained(backbone, revision=model_revision(backbone), trust_remote_code=False)
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(config, trust_remote_code=False)
