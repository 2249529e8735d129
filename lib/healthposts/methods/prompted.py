"""A language model and a task, as a method. Fitting chooses the examples and calibrates; no weight changes."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar, Self, cast

from pydantic import NonNegativeInt, PositiveInt, PrivateAttr

from healthposts.data.splits import Fold
from healthposts.errors import InputError
from healthposts.llm import Llm, ModelSpec, Reply, Usage, llm_revision, open_llm
from healthposts.methods.base import Method
from healthposts.posts import Post, Prediction
from healthposts.prompting import ClassificationTask, Examples, ExtractionTask, Task, choose_examples, load_task
from healthposts.prompting.calibration import Calibration, calibrate
from healthposts.prompting.definition import Definition
from healthposts.prompting.embeddings import EMBEDDER
from healthposts.prompting.examples import Strategy
from healthposts.prompting.loading import save_task

TASK_FILE, TEMPLATE_FILE = "task.yaml", "template.jinja"
LIST_TOKENS, REASONING_TOKENS = 256, 512
# Typical sizes, for estimates only.
CHARACTERS_PER_WORD, CHARACTERS_PER_TOKEN, TOKENS_PER_MESSAGE, RATIONALE_TOKENS = 6, 4, 5, 120
# Enough replies to tell whether a server gives probabilities, before the rest are paid for.
PROBE_POSTS = 8


class Prompted(Method):
    """What the prompted methods share. docs/prompts.md describes each setting."""

    task_kind: ClassVar[str]
    typical_answer_tokens: ClassVar[int]

    llm: ModelSpec
    task: str | Path | Definition
    topic: str | None = None
    template: str | Path | None = None
    shots: NonNegativeInt = 0
    examples: Strategy = "random"
    embedder: str = EMBEDDER
    reasoning: bool = False
    max_new_tokens: PositiveInt | None = None
    seed: NonNegativeInt = 0

    _fitted_task: Task | None = PrivateAttr(default=None)
    _examples: Examples = PrivateAttr(default_factory=Examples)
    _llm: Llm | None = PrivateAttr(default=None)

    @property
    def chosen(self) -> Examples:
        """The examples that `fit` chose, with their clusters if k-means chose them."""
        return self._examples if self.details else Examples()

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        task = self._read_task()
        task.check_labels([*train, *dev])
        self._examples = choose_examples(task, train, self.shots, self.examples, self.seed, self.embedder)
        self._fitted_task, self._llm, self._details = task, None, {}
        shown = None if self.shots and self.examples == "nearest" else [post.id for post in self._examples.posts]
        self._details = {"labels": task.labels, "examples": shown, "long_posts": 0, **self._fit_decision(dev)}
        return self

    def prompt_for(self, post: Post) -> list[dict[str, str]]:
        """The messages that the model gets for a post; for the first piece, if it is read in pieces."""
        return self._prompts(self._task().pieces(post)[:1], self.chosen if self.shots else Examples())[0]

    def estimate_on(self, fold: Fold) -> dict[str, int]:
        posts = [*fold.test, *fold.dev] or fold.train
        words = fmean(len(post.text.split()) for post in posts) if posts else 0
        return self.estimate(len(fold.train), len(fold.dev), len(fold.test), words)

    def estimate(self, train_posts: int, dev_posts: int, test_posts: int, words_per_post: float = 30) -> dict[str, int]:
        """Roughly what `usage` will be after fitting and predicting. No model is loaded."""
        task = self._task()
        post = Post("typical", "x" * math.ceil(words_per_post * CHARACTERS_PER_WORD), task.labels[0])
        shots = min(train_posts, self.shots * (len(task.labels) if self.examples == "per_label" else 1))
        pieces = task.pieces(post)
        messages = task.prompt(pieces[0], [post] * shots, self.reasoning)
        sent = sum(len(message["content"]) / CHARACTERS_PER_TOKEN + TOKENS_PER_MESSAGE for message in messages)
        sent += shots * self.typical_answer_tokens
        received = min(self._token_cap(), self.typical_answer_tokens + self.reasoning * RATIONALE_TOKENS)
        requests = (test_posts + self._fitting_requests(dev_posts)) * len(pieces)
        return {"requests": requests, "prompt_tokens": round(requests * sent), "completion_tokens": requests * received}

    def usage(self) -> dict[str, int]:
        """Cached replies count too, so a method costs the same whether or not its run was resumed."""
        spent = self._llm.usage if self._llm else Usage()
        return {name: getattr(spent, name) for name in ("requests", "prompt_tokens", "completion_tokens")}

    @property
    def pretrained(self) -> str:
        return self.llm.name

    @property
    def reads_dates(self) -> bool:
        return self._task().definition.show_date

    @property
    def base_models(self) -> list[str]:
        return [self.embedder] if self.shots and self.examples in ("clusters", "nearest") else []

    def revisions(self) -> dict[str, str]:
        own = {self.llm.model_id: revision} if (revision := llm_revision(self.llm)) else {}
        return own | super().revisions()

    def identity(self) -> dict[str, Any]:
        settings = self.model_dump(mode="json", exclude={"template"})
        return super().identity() | {
            "settings": settings | {"llm": self.llm.identity(), "task": self._task().identity()}
        }

    def _read_task(self) -> Task:
        task = load_task(self.task, self.template, self.topic)
        if task.definition.kind != self.task_kind:
            raise InputError(
                f"The task {str(self.task)!r} is for {task.definition.kind}, "
                f"and {type(self).__name__} needs one for {self.task_kind}."
            )
        return task

    def _task(self) -> Task:
        """Once fitted, a method keeps its wording, whatever becomes of the files."""
        return self._fitted_task or self._read_task()

    def _model(self) -> Llm:
        self._llm = self._llm or open_llm(self.llm)
        return self._llm

    def _prompts(self, posts: Sequence[Post], examples: Examples) -> list[list[dict[str, str]]]:
        task, shown = self._task(), examples.for_posts(posts)
        return [task.prompt(post, own, self.reasoning) for post, own in zip(posts, shown, strict=True)]

    def _token_cap(self) -> int:
        return self.max_new_tokens or (REASONING_TOKENS if self.reasoning else LIST_TOKENS)

    def _fitting_requests(self, dev_posts: int) -> int:
        return 0

    def _fit_decision(self, dev: Sequence[Post]) -> dict[str, Any]:
        """The details of whatever is chosen on development posts."""
        return {}

    def _generate(self, posts: Sequence[Post]) -> list[Reply]:
        return self._model().generate(self._prompts(posts, self._examples), self._token_cap())

    def _by_piece[Answer](self, posts: Sequence[Post], ask: Callable[[list[Post]], list[Answer]]) -> list[list[Answer]]:
        """For each post, what `ask` says of each of its pieces."""
        pieces = list(map(self._task().pieces, posts))
        answers = iter(ask([piece for of_post in pieces for piece in of_post]))
        return [list(islice(answers, len(of_post))) for of_post in pieces]

    def _count_long(self, posts: Sequence[Post]) -> None:
        self.details["long_posts"] += sum(map(self._task().is_long, posts))

    def _save_state(self, folder: Path) -> None:
        save_task(self._task(), folder / TASK_FILE, folder / TEMPLATE_FILE)
        self._examples.save(folder)

    def _load_state(self, folder: Path) -> None:
        self._fitted_task = load_task(folder / TASK_FILE, folder / TEMPLATE_FILE)
        self._examples = Examples.load(folder)


class PromptedClassifier(Prompted):
    """Labels a post by the probability of each label as the reply or, with `reasoning`, by the reply's conclusion."""

    kind, version, task_kind, typical_answer_tokens = "prompted_classifier", 2, "classification", 3

    task: str | Path = "adr"
    calibrate: bool = True
    calibration_posts: NonNegativeInt = 200

    @property
    def threshold(self) -> float:
        calibrated: float | None = self.details.get("calibration", {}).get("threshold")
        return super().threshold if calibrated is None else calibrated

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        self._count_long(posts)
        return list(map(self._task().verdict, posts, self._by_piece(posts, self._classify), strict=True))

    def _classify(self, pieces: Sequence[Post]) -> list[Prediction]:
        replies = self._generate(pieces) if self.reasoning else self._choose(pieces)
        return self._decide(pieces, replies, Calibration(**self.details["calibration"]))

    def _decide(self, pieces: Sequence[Post], replies: Sequence[Reply], calibration: Calibration) -> list[Prediction]:
        task = self._task()
        return [
            task.parse(piece, reply)
            if reply.error or reply.probabilities is None
            else Prediction(piece.id, *calibration.decide(task, reply.probabilities), reply=reply.text or None)
            for piece, reply in zip(pieces, replies, strict=True)
        ]

    def _task(self) -> ClassificationTask:
        return cast(ClassificationTask, super()._task())

    def _fitting_requests(self, dev_posts: int) -> int:
        return min(dev_posts, self.calibration_posts) if self.calibrate and not self.reasoning else 0

    def _choose(self, posts: Sequence[Post]) -> list[Reply]:
        return self._model().choose_replies(self._prompts(posts, self._examples), self._task().labels)

    def _fit_decision(self, dev: Sequence[Post]) -> dict[str, Any]:
        """`unanswered` counts the posts that got no reply, as in an outage. Fitting again asks for just those."""
        asked = self._calibration_replies(dev)
        gold = [str(post.label) for post, reply in asked if reply.probabilities]
        probabilities = [reply.probabilities for _, reply in asked if reply.probabilities]
        usable = len(set(gold)) > 1
        return {
            "calibration": asdict(calibrate(self._task(), gold, probabilities) if usable else Calibration()),
            "calibrated_on": len(gold) if usable else 0,
            "unanswered": sum(bool(reply.error and not reply.text) for _, reply in asked),
        }

    def _calibration_replies(self, dev: Sequence[Post]) -> list[tuple[Post, Reply]]:
        """A sample of `dev` with the model's replies; nothing if they could not teach a decision."""
        labelled = [post for post in dev if post.label is not None]
        posts = random.Random(self.seed).sample(labelled, self._fitting_requests(len(labelled)))
        if len({post.label for post in posts}) < 2:
            return []
        replies = self._deciding_replies(posts[:PROBE_POSTS])
        # Replies that all failed say nothing about whether the server gives probabilities.
        chances = {chance for reply in replies for chance in reply.probabilities or ()}
        if chances and chances <= {0, 1}:
            return []
        return list(zip(posts, replies + self._deciding_replies(posts[PROBE_POSTS:]), strict=True))

    def _deciding_replies(self, posts: Sequence[Post]) -> list[Reply]:
        """For each post, the reply to the piece that decides it, or one that failed."""
        deciding = []
        for post, replies in zip(posts, self._by_piece(posts, self._choose), strict=True):
            ranks = map(self._task().evidence, self._decide([post] * len(replies), replies, Calibration()))
            deciding.append(max(zip(replies, ranks, strict=True), key=lambda each: (bool(each[0].error), each[1]))[0])
        return deciding


class PromptedTagger(Prompted):
    """Asks for the phrases of each span type, and locates them in the post."""

    kind, version, task_kind, typical_answer_tokens = "prompted_tagger", 2, "extraction", 20

    finds_spans = True

    task: str | Path | Definition = "adr_spans"

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        self._count_long(posts)
        task = cast(ExtractionTask, self._task())
        predictions = []
        for post, own in zip(posts, self._by_piece(posts, self._generate), strict=True):
            predictions.append(task.parse(post, own, self.reasoning))
            unread = sum(task.listing(post, reply, self.reasoning).unread_lines for reply in own)
            self._details["unread_lines"] = self._details.get("unread_lines", 0) + unread
        return predictions
