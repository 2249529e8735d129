"""The posts of which the models are least certain, written out for a person to label."""

import json
from collections.abc import Sequence
from pathlib import Path

from healthposts.data.annotation.tasks import labelling_interface, task_of
from healthposts.labelling.chain import gives_labels
from healthposts.labelling.sheets import write_sheet
from healthposts.methods import Method
from healthposts.posts import Post, plain_form
from healthposts.storage import fingerprint, write_atomically

QUESTION = "Does the post report an adverse drug reaction?"


def least_certain(posts: Sequence[Post], count: int) -> list[Post]:
    """The distinct posts whose `extra["score"]` is nearest their `extra["threshold"]`."""
    scored = {plain_form(post.text): post for post in posts if post.extra["score"] is not None}
    return sorted(scored.values(), key=lambda post: abs(post.extra["score"] - post.extra["threshold"]))[:count]


def write_review(unsure: Sequence[Post], folder: Path, models: Sequence[Method] = ()) -> Path | None:
    """Write the posts with an empty `label` column.

    The file is named after its posts and never replaced, so a rerun cannot wipe out a person's labels. Beside it, a
    .json file has the same posts with their spans as Label Studio tasks, and an .xml file the interface for the
    span types of `models`. Label Studio keeps the answers itself, so those two are written anew.
    """
    if not unsure:
        return None
    path = folder / f"review-{fingerprint(sorted(post.text for post in unsure))[:8]}.csv"
    types = [label for model in models if not gives_labels(model) for label in model.details.get("labels", ())]
    types = [*(types or ["ADR", "DRUG"]), *(span.label for post in unsure for span in post.spans)]
    write_atomically(path.with_suffix(".json"), json.dumps(list(map(task_of, unsure)), indent=1))
    write_atomically(path.with_suffix(".xml"), labelling_interface(QUESTION, sorted(set(types))))
    # The model's guess at the label is left out: it would sway the reader.
    rows = [(post.id, "", post.text, post.author or "", post.drug or "") for post in unsure]
    return write_sheet(path, ("id", "label", "text", "author", "drug"), rows)
