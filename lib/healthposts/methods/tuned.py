"""An LLM that is fine-tuned by QLoRA to say whether a post reports a reaction, with or without reasoning first."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal, Self, cast

from pydantic import Field, PositiveFloat, PositiveInt, PrivateAttr

from healthposts.data.sentences import are_sentences
from healthposts.errors import InputError
from healthposts.llm.local.weights import Source, Weights
from healthposts.methods.base import Method, Schedule, require_dev
from healthposts.methods.encoder import window_starts
from healthposts.methods.labelling import known_labels
from healthposts.posts import Post, Prediction
from healthposts.prompting import ClassificationTask, load_task
from healthposts.prompting.rationales import from_spans
from healthposts.scores import score_labels
from healthposts.storage import fingerprint
from healthposts.torch_support.device import release_memory
from healthposts.torch_support.hub import model_revision, quiet_transformers

if TYPE_CHECKING:
    from healthposts.llm.local.loading import LoadedModel
    from healthposts.llm.local.tokens import ChatFormat
    from healthposts.methods.lora import Example

DEFAULT_BACKBONE = "HuggingFaceTB/SmolLM2-135M-Instruct"
INSTRUCTIONS = (
    "Does this post report an adverse drug reaction?",
    "Decide if the writer describes a side effect of a drug.",
    "Is a harmful effect of a medicine reported below?",
    "Say whether a drug did harm in the following post.",
    "Check this text for an unwanted reaction to a medicine.",
)
ADAPTER_FOLDER = "adapter"
# A reply may be this many times as long as the longest answer that was taught.
REPLY_ROOM = 2


class TunedLlm(Method, Schedule):
    """`backbone` is a Hugging Face id or a folder. Each post gets one of `instructions`, drawn by its text.

    With `reasoning`, the answer to learn is the post's `extra["rationale"]`, or else one made from its spans, then
    the connective and the label. A post of more than `max_tokens` is judged in overlapping windows, of which one Yes
    settles it. It is trained on by the window with most of its marked reactions. An answer is never cut.
    """

    kind, version = "tuned_llm", 2

    backbone: str = DEFAULT_BACKBONE
    instructions: Annotated[tuple[str, ...], Field(min_length=1)] = INSTRUCTIONS
    reasoning: bool = True
    precision: Literal["4bit", "full"] = "4bit"
    rank: PositiveInt = 16
    alpha: PositiveInt = 32
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.05
    temperature: Annotated[float, Field(ge=0, le=2)] = 0.0
    max_tokens: Annotated[int, Field(ge=16)] = 256
    learning_rate: PositiveFloat = 3e-4
    batch_size: PositiveInt = 8

    # The model's own copy of its adapter, which is read whenever the backbone is loaded.
    _adapter: TemporaryDirectory[str] = PrivateAttr()

    @property
    def pretrained(self) -> str:
        return Path(self.backbone).name

    @property
    def base_models(self) -> list[str]:
        return [self.backbone]

    def prompt_for(self, post: Post) -> list[dict[str, str]]:
        drawn = int(fingerprint([self.seed, post.text]), 16) % len(self.instructions)
        return [{"role": "user", "content": f"{self.instructions[drawn]}\n{post.text}"}]

    def answer_for(self, post: Post) -> str:
        """What the model is taught to reply."""
        task = _task()
        return task.answer(from_spans(task, post), self.reasoning)

    def example_for(self, chat: ChatFormat, post: Post, window: Post | None = None) -> Example:
        """The token ids that a post is trained on. Of a long post, the prompt holds one `window`."""
        from healthposts.methods.lora import Example

        return Example(chat.prompt_ids(self.prompt_for(window or post)), self._answer_ids(chat, post))

    def _answer_ids(self, chat: ChatFormat, post: Post) -> list[int]:
        return [*chat.answer_ids(self.answer_for(post)), chat.end_id]

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        self._train(train, dev)
        # The backbone that was trained through is gone before `predict` loads one.
        release_memory()
        return self

    def _train(self, train: Sequence[Post], dev: Sequence[Post]) -> None:
        import torch

        from healthposts.methods import lora, training

        _task().check_labels([*train, *dev])
        labels = known_labels(train)
        require_dev(dev)
        base = Source(self.backbone, model_revision(self.backbone))
        torch.manual_seed(self.seed)
        adapted, model = lora.start_adapters(base, self.precision, self.rank, self.alpha, self.dropout)
        answer_lengths = [len(self._answer_ids(model.chat, post)) for post in train]
        self._details = {
            "labels": labels,
            "sentences": are_sentences(train),
            "revision": base.revision,
            "longest_answer": max(answer_lengths),
        }
        windows = self._windows(model, train)
        examples = [
            self.example_for(model.chat, post, _most_telling(post, own))
            for post, own in zip(train, windows, strict=True)
        ]
        mean_answer = fmean(answer_lengths)

        def loss_of(batch: Sequence[int]) -> torch.Tensor:
            return lora.answer_loss(model.network, [examples[index] for index in batch]) / mean_answer

        def dev_f1() -> float:
            with training.mixed_precision(model.network.device):
                return score_labels(dev, self._ask(model, dev)).f1

        # Batches are of like length. The answer's own length would give its label away, and sort them by label.
        lengths = [len(example.prompt) + round(mean_answer) for example in examples]
        self._details |= training.train(model.network, lengths, loss_of, dev_f1, self, self.fit_name(train, dev))
        self._details["long_posts"] = sum(len(own) > 1 for own in windows)
        self._adapter = TemporaryDirectory(ignore_cleanup_errors=True)
        with quiet_transformers():
            adapted.save_pretrained(self._adapter.name, save_embedding_layers=False)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        from healthposts.llm.local import loading

        # The adapter belongs to the revision that it was trained on, whatever the hub has published since.
        base = Source(self.backbone, self.details["revision"])
        adapter = Source(self._adapter.name, model_revision(self._adapter.name))
        return self._ask(loading.load(Weights(base, adapter, self.precision)), posts) if posts else []

    def _ask(self, model: LoadedModel, posts: Sequence[Post]) -> list[Prediction]:
        from healthposts.llm.local import answering
        from healthposts.methods.training import progress

        windows = self._windows(model, posts)
        asked = list(chain(*windows))
        prompts = list(map(self.prompt_for, asked))
        seeds = [int(fingerprint([self.seed, prompt]), 16) % 2**31 for prompt in prompts]
        task, predictions = _task(), {}
        for index, reply in answering.generate(model, prompts, self._reply_tokens, seeds, (), self.temperature, 1.0):
            predictions[index] = task.parse(asked[index], reply)
            progress.info("%d of %d replies", len(predictions), len(asked))
        in_order = (predictions[index] for index in range(len(asked)))
        return [task.verdict(post, list(islice(in_order, len(own)))) for post, own in zip(posts, windows, strict=True)]

    @property
    def _reply_tokens(self) -> int:
        return int(REPLY_ROOM * self.details["longest_answer"])

    def _windows(self, model: LoadedModel, posts: Sequence[Post]) -> list[list[Post]]:
        """Each post in parts that have at most `max_tokens`, and leave the model room for a whole reply."""
        bare = ([{"role": "user", "content": f"{instruction}\n"}] for instruction in self.instructions)
        room = model.context - max(len(model.chat.prompt_ids(each)) for each in bare) - self._reply_tokens
        if room < 1:
            raise InputError(f"{self.backbone} takes {model.context:,} tokens: too few for an instruction and answer.")

        def cut(post: Post) -> list[Post]:
            ids, size = model.chat.answer_ids(post.text), min(self.max_tokens, room)
            if len(ids) <= size:
                return [post]
            texts = (model.chat.text(ids[start : start + size]) for start in window_starts(len(ids), size))
            return [replace(post, text=text.strip(), spans=()) for text in texts]

        return list(map(cut, posts))

    def _save_state(self, folder: Path) -> None:
        shutil.copytree(self._adapter.name, folder / ADAPTER_FOLDER, dirs_exist_ok=True)

    def _load_state(self, folder: Path) -> None:
        self._adapter = TemporaryDirectory(ignore_cleanup_errors=True)
        shutil.copytree(folder / ADAPTER_FOLDER, self._adapter.name, dirs_exist_ok=True)


def _most_telling(post: Post, windows: Sequence[Post]) -> Post:
    """The first of the windows that hold most of the post's reactions."""
    reactions = [post.text[start:end] for span in post.spans if span.label == "ADR" for start, end in span.fragments]
    return max(windows, key=lambda window: sum(reaction in window.text for reaction in reactions))


@cache
def _task() -> ClassificationTask:
    return cast(ClassificationTask, load_task("adr"))
