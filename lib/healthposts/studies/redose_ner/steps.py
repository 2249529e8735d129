"""The paper's methods step by step, on sentences that may be quoted. Nothing is trained and no LLM is asked."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd
import seaborn as sns
from markupsafe import Markup

from healthposts.data.sentences import training_sentences
from healthposts.data.splits import Fold, make_split
from healthposts.experiment import Run, Study
from healthposts.experiment.claims import describe
from healthposts.methods import CrfTagger
from healthposts.methods.prompted import Prompted
from healthposts.methods.tags import allowed_steps, best_tags, tag_names
from healthposts.posts import Post
from healthposts.report.drawing import Figure, canvas, finish
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.report.quotes import highlight, prompt, quotable
from healthposts.studies.redose_ner.params import RedoseNer

SHORT_SENTENCE, MOST_NUMBERED_TAGS = 45, 11


def sentences_to_follow(study: Study[RedoseNer], count: int = 2) -> list[Post]:
    """Short test sentences, with as many types as can be had."""

    def awkwardness(each: Post) -> int:
        return abs(len(each.text) - SHORT_SENTENCE) - 25 * len({span.label for span in each.spans})

    return sorted(training_sentences(_quotable_fold(study).test), key=awkwardness)[:count]


def quoted(*posts: Post) -> Html:
    return stack(Html(Markup("<blockquote>{}</blockquote>").format(highlight(each.text, each.spans))) for each in posts)


def transitions(runs: Sequence[Run]) -> Figure | Html:
    """A heat map of what the CRF learnt, for each corpus's first encoder."""
    firsts = [run for at, run in enumerate(runs) if not at or run.corpus != runs[at - 1].corpus]
    if not firsts:
        return note(NOTHING_RAN)
    heights, spoken = [1.4 + 0.6 * len(run.dataset.labels) for run in firsts], []
    with canvas(sum(heights)) as figure:
        axes = figure.subplots(len(firsts), squeeze=False, height_ratios=heights)[:, 0]
        for ax, run in zip(axes, firsts, strict=True):
            tagger = cast(CrfTagger, run.model())
            names = tag_names(tagger.details["labels"])
            scores = pd.DataFrame(tagger.crf.transitions.numpy(force=True), names, names)
            scores = scores.where(allowed_steps(len(names)) == 0)
            limit, numbered = scores.abs().max().max(), len(names) <= MOST_NUMBERED_TAGS
            colours = {"cmap": "RdBu", "vmin": -limit, "vmax": limit, "cbar_kws": {"label": "Score of the step"}}
            sns.heatmap(
                scores, xticklabels=True, yticklabels=True, annot=numbered, fmt="+.2f", linewidths=1, ax=ax, **colours
            )
            ax.set(xlabel="To this tag", ylabel="From this tag", facecolor="#9a9a9a")
            ax.set_title(f"{run.corpus}, {describe(run)}", loc="left")
            ax.set_xticklabels([name.replace("-", "-\n", 1) for name in names], rotation=0 if numbered else 90)
            ax.tick_params(axis="y", rotation=0)
            ax.grid(visible=False)
            by_step = pd.Series(scores.to_numpy().ravel(), [f"{a} to {b}" for a in names for b in names])
            spoken.append(f"On {run.corpus} the highest is {by_step.idxmax()}, and the lowest {by_step.idxmin()}.")
        return finish(figure, f"A heat map of the CRF's transition scores. {' '.join(spoken)}")


def forward_pass(runs: Sequence[Run], sentences: Sequence[Post]) -> Html:
    """The first run's forward algorithm and Viterbi decoding, word by word."""
    if not runs:
        return note(NOTHING_RAN)
    import torch

    from healthposts.methods.crf import forward_algorithm

    tagger = cast(CrfTagger, runs[0].model())
    names, crf = tag_names(tagger.details["labels"]), tagger.crf.cpu().double().requires_grad_(False)
    parts = []
    for post, (words, rows) in zip(sentences, tagger.word_logits(sentences), strict=True):
        logits, path = torch.tensor(rows)[:, None], best_tags(rows, crf.transitions.numpy())
        present, lines = torch.ones(len(words), 1, dtype=torch.bool), []
        for read, ((start, end), tag) in enumerate(zip(words, path, strict=True), 1):
            log_z = forward_algorithm(logits[:read], crf.steps, present[:read])
            # If every path scores 0, Z is their number.
            paths = forward_algorithm(0 * logits[:read], crf.steps - crf.transitions, present[:read]).exp()
            counts = {"Paths so far": f"{paths.item():,.9g}", "Their log Z": log_z.item()}
            lines.append({"Word": post.text[start:end], **counts, "Best path": names[tag]})
        chance = np.exp(-crf([logits[:, 0]], [torch.tensor(path, dtype=torch.long)]).item())
        parts += [quoted(post), table(lines), sentence(f"The best path has probability {chance:.2g}.")]
    learnt = f"{', '.join(tagger.details['labels'])} from {runs[0].corpus}"
    return stack([note(f"This is the {describe(runs[0])} that learnt {learnt}."), *parts])


def prompt_for(study: Study[RedoseNer], runs: Sequence[Run], post: Post) -> Html:
    if not runs:
        return note(NOTHING_RAN)
    return prompt(_prompter(study, runs[0]).prompt_for(post)) + note(f"Its sentences are from {quotable(study).name}.")


def neighbours(study: Study[RedoseNer], runs: Sequence[Run], sentences: Sequence[Post]) -> Html:
    """The examples that retrieval finds for each sentence."""
    if not runs:
        return note(NOTHING_RAN)
    examples, parts = _prompter(study, runs[0]).chosen, []
    for post, found in zip(sentences, examples.nearest(sentences), strict=True):
        rows = [{"Cosine": cosine, "Training sentence": highlight(each.text, each.spans)} for each, cosine in found]
        parts += [quoted(post), table(rows)]
    return stack([*parts, note(f"Out of {len(examples.posts):,} training sentences of {quotable(study).name}.")])


def _prompter(study: Study[RedoseNer], run: Run) -> Prompted:
    """The run's fitted method or, if its examples may not be quoted, the same with examples from the bundled sample."""
    if study.may_quote(run.dataset):
        return cast(Prompted, run.model())
    fold, method = _quotable_fold(study), run.method.model_copy(update={"task": quotable(study).prompt_task})
    return cast(Prompted, method).fit(fold.train, fold.dev)


def _quotable_fold(study: Study[RedoseNer]) -> Fold:
    shown = quotable(study)
    return (study.splits.get(shown.name) or make_split(shown.posts, seed=study.params.seed)).folds[0]
