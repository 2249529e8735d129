"""From what the user names, a saved model's folder or an LLM with a task, to methods that are ready to predict."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from healthposts.errors import InputError
from healthposts.labelling.chain import check_chain
from healthposts.labelling.sample_calibration import zero_shot_classifier
from healthposts.llm import open_llm
from healthposts.methods import Method, PromptedClassifier, PromptedTagger, builtin_model
from healthposts.methods.integrity import saved_fingerprint
from healthposts.methods.loading import LlmName, open_saved
from healthposts.methods.notices import notices
from healthposts.methods.prompted import Prompted
from healthposts.prompting import ClassificationTask, load_task
from healthposts.prompting.definition import TASK_NAMES
from healthposts.storage import fingerprint

ModelName = str | PathLike[str] | Mapping[str, Any]

BUILT_IN_NOTICE = (
    "The built-in model learnt from model-written posts, and reads English. Check a sample of its answers."
)
# One letter before a colon is a Windows drive.
_PROVIDER = re.compile(r"\s*\w{2,}:")


class Chain(NamedTuple):
    """`key` changes whenever anything that decides the models' answers does."""

    models: list[Method]
    key: str
    notices: list[str]


def open_chain(
    names: Sequence[ModelName], tasks: Sequence[str | Path], topic: str | None, llms: Sequence[LlmName]
) -> Chain:
    """Each LLM among the names takes the next of the tasks. `llms` are the servers that saved models may ask.

    With no names, the chain is the built-in model.
    """
    _check_tasks(sum(map(_is_llm, names)), tasks, topic)
    remaining = iter(tasks)
    models: list[Method] = []
    model: Method
    contents, to_tell, uses_llms = [], [], False
    for name in names:
        if isinstance(name, Method):
            raise InputError("Give a model's folder, after model.save(folder). label_posts takes the model itself.")
        if isinstance(name, Mapping) or _is_llm(name):
            model = _prompted(name, next(remaining), topic)
            contents.append(fingerprint(model.details))
            to_tell += _calibration_notices(model)
        else:
            model = open_saved(Path(name), llms)
            contents.append(saved_fingerprint(Path(name).expanduser()))
            to_tell += [f"{name}: {notice}" for notice in notices(model.details)]
            uses_llms |= isinstance(model, Prompted) and not model.llm.is_local
        models.append(model)
    if llms and not uses_llms:
        raise InputError("llm= is for a saved model that prompts an LLM on a server, and none of these does.")
    if not names:
        return Chain([builtin := builtin_model()], fingerprint(builtin.identity()), [BUILT_IN_NOTICE])
    check_chain(models)
    identities = [model.identity() if isinstance(model, Prompted) else model.version for model in models]
    return Chain(models, fingerprint([contents, identities]), to_tell)


def _calibration_notices(model: Prompted) -> list[str]:
    if not (isinstance(model, PromptedClassifier) and model.llm.is_local):
        return []
    if posts := model.details["calibrated_on"]:
        return [f"{model.llm.name} was calibrated on {posts} posts of the bundled, model-written sample."]
    return [f"{model.llm.name} is not calibrated for this task, so its scores say more than its labels."]


def _is_llm(name: ModelName) -> bool:
    return isinstance(name, Mapping) or (isinstance(name, str) and bool(_PROVIDER.match(name)))


def _check_tasks(llms: int, tasks: Sequence[str | Path], topic: str | None) -> None:
    if tasks and not llms:
        raise InputError("A task is for an LLM, such as ollama:llama3.1. A saved model knows its own.")
    if len(tasks) != llms:
        raise InputError(
            f"Each LLM needs one task, in the same order (LLMs: {llms}, tasks: {len(tasks)}). "
            f"Give task= as a YAML file or one of: {', '.join(TASK_NAMES)}."
        )
    if topic and not any(map(_takes_topic, tasks)):
        for task in tasks:
            load_task(task)
        raise InputError("topic= is for a task that has {topic} in its wording, such as self_report.")


def _takes_topic(task: str | Path) -> bool:
    try:
        load_task(task, topic="any")
    except InputError:
        return False
    return True


def _prompted(name: Any, task: str | Path, topic: str | None) -> Prompted:
    llm, topic = open_llm(name, cache=False).spec, topic if _takes_topic(task) else None
    if isinstance(load_task(task, topic=topic), ClassificationTask):
        return zero_shot_classifier(llm, task, topic)
    return PromptedTagger(llm=llm, task=task, topic=topic).fit([], [])
