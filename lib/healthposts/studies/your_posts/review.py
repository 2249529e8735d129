"""Posts with the models' answers on them, and the least certain of them written out for a person to label."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from healthposts.data.annotation.tasks import labelling_interface, task_of
from healthposts.experiment.progress import showing_progress
from healthposts.labelling.chain import POSTS_AT_A_TIME, label_posts
from healthposts.labelling.sheets import write_sheet
from healthposts.methods import Method
from healthposts.posts import Post, plain_form
from healthposts.storage import fingerprint, write_atomically

QUESTION = "Does the post report an adverse drug reaction?"


def annotate(posts: Sequence[Post], models: Sequence[Method]) -> list[Post]:
    """The posts with the models' label and spans in place of any of their own, and `extra["score"]`.

    `extra["threshold"]` is the last classifier's. A post on which a model failed has no label and no spans.
    """
    annotated = []
    threshold = next((model.threshold for model in reversed(models) if not model.finds_spans), None)
    for start in range(0, len(posts), POSTS_AT_A_TIME):
        batch = posts[start : start + POSTS_AT_A_TIME]
        with showing_progress(f"labelling: {start:,} of {len(posts):,} posts"):
            for post, said in zip(batch, label_posts(batch, models), strict=True):
                label, spans = (None, ()) if said.error else (said.label, said.spans)
                extra = {"score": said.score, "threshold": threshold}
                annotated.append(replace(post, label=label, spans=spans, extra=extra))
    return annotated


def write_review(annotated: Sequence[Post], count: int, folder: Path, models: Sequence[Method] = ()) -> Path | None:
    """Write the distinct posts whose scores are nearest the model's threshold, with an empty `label` column.

    The file is named after its posts and never replaced, so a rerun cannot wipe out a person's labels. Beside it, a
    .json file has the same posts with their spans as Label Studio tasks, and an .xml file the interface for the
    span types of `models`. Label Studio keeps the answers itself, so those two are written anew.
    """
    scored = {plain_form(post.text): post for post in annotated if post.extra["score"] is not None}
    unsure = sorted(scored.values(), key=lambda post: abs(post.extra["score"] - post.extra["threshold"]))[:count]
    if not unsure:
        return None
    path = folder / f"review-{fingerprint(sorted(post.text for post in unsure))[:8]}.csv"
    types = [label for model in models if model.finds_spans for label in model.details.get("labels", ())]
    types += [span.label for post in annotated for span in post.spans]
    write_atomically(path.with_suffix(".json"), json.dumps(list(map(task_of, unsure)), indent=1))
    write_atomically(path.with_suffix(".xml"), labelling_interface(QUESTION, sorted(set(types))))
    # The model's guess at the label is left out: it would sway the reader.
    rows = [(post.id, "", post.text, post.author or "") for post in unsure]
    return write_sheet(path, ("id", "label", "text", "author"), rows)
