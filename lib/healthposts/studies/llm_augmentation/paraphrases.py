"""The LLM as augmenter: five new posts from each training post, and what is wrong with them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from healthposts.data.splits import Split
from healthposts.experiment.progress import showing_progress
from healthposts.experiment.study import Study
from healthposts.llm import ModelSpec, Usage, open_llm
from healthposts.llm.masking import mask
from healthposts.methods.prompted import CHARACTERS_PER_TOKEN, CHARACTERS_PER_WORD, TOKENS_PER_MESSAGE
from healthposts.posts import Post
from healthposts.prompting.embeddings import EMBEDDER, embed
from healthposts.storage import cache_folder, fingerprint, read_record, write_atomically, write_record
from healthposts.studies.llm_augmentation.augmenting import Generated, wording
from healthposts.studies.llm_augmentation.paraphrase_task import SLOTS, ParaphraseTask
from healthposts.torch_support.hub import model_revision

Quality = Literal["malformed", "copied", "drifting", "close"]
QUALITIES: tuple[Quality, ...] = ("malformed", "copied", "drifting", "close")

SIMILARITY_FORMAT = GENERATED_FORMAT = 1
# Greedy decoding would write the same post five times.
SINGLE_TEMPERATURE = 0.7


class Paraphrase(NamedTuple):
    text: str | None
    quality: Quality


@dataclass(frozen=True)
class Writing:
    """What one augmenter wrote for one corpus: five paraphrases for each source. `model` is its identity."""

    corpus: str
    augmenter: str
    sources: Sequence[Post]
    paraphrases: Sequence[Sequence[Paraphrase]]
    usage: Usage
    model: Mapping[str, Any]

    @property
    def generated(self) -> Generated:
        pairs = zip(self.sources, self.paraphrases, strict=True)
        return {source.text: [each.text for each in five] for source, five in pairs}

    def row(self) -> dict[str, Any]:
        counts = Counter(each.quality for five in self.paraphrases for each in five)
        names = {"corpus": self.corpus, "augmenter": self.augmenter, "sources": len(self.sources)}
        return names | {quality: counts[quality] for quality in QUALITIES} | _spent(self.usage) | {"model": self.model}


@dataclass(frozen=True)
class Augmenter:
    """`post_tokens` is the room for one new post. One that is less like its source than `drift_below` is drifting."""

    name: str
    llm: ModelSpec
    task: ParaphraseTask
    post_tokens: int
    drift_below: float

    @property
    def reply_tokens(self) -> int:
        return self.post_tokens * SLOTS // self.task.requests

    def estimate(self, sources: int, words: float) -> dict[str, int]:
        """Roughly what writing from this many posts of this length takes. No model is loaded."""
        post = Post("typical", "x" * round(words * CHARACTERS_PER_WORD))
        sent = sum(
            len(each["content"]) / CHARACTERS_PER_TOKEN + TOKENS_PER_MESSAGE for each in self.task.messages(post)
        )
        written = SLOTS * min(len(post.text) / CHARACTERS_PER_TOKEN, self.post_tokens)
        requests = sources * self.task.requests
        return _spent(Usage(requests, round(requests * sent), round(sources * written)))

    def write(self, corpus: str, sources: Sequence[Post]) -> Writing:
        sampled = self.task.requests > 1 and not self.llm.temperature
        llm = open_llm(self.llm, temperature=SINGLE_TEMPERATURE) if sampled else open_llm(self.llm)
        prompts = [self.task.messages(source) for source in sources]
        rounds = []
        for repeat in range(self.task.requests):
            with showing_progress(f"{corpus}, {self.name} writes, round {repeat + 1} of {self.task.requests}"):
                rounds.append(llm.generate(prompts, self.reply_tokens, self.task.stop, repeat))
        texts = [self.task.read(replies) for replies in zip(*rounds, strict=True)]
        return Writing(
            corpus, self.name, sources, assess(sources, texts, self.drift_below), llm.usage, llm.spec.identity()
        )


def write_paraphrases(study: Study, augmenters: Sequence[Augmenter], splits: Mapping[str, Split]) -> list[Writing]:
    """Paraphrase each post that trains in some fold, once for all folds."""
    writings = []
    for corpus, split in splits.items():
        sources = list({post.text: post for fold in split.folds for post in fold.train}.values())
        writings += [augmenter.write(corpus, sources) for augmenter in augmenters]
    study.findings["generated_posts"] = [writing.row() for writing in writings]
    study.writers["generated"] = partial(_save, writings, study.params.quote_posts)
    return writings


def assess(
    sources: Sequence[Post], texts: Sequence[Sequence[str | None]], drift_below: float
) -> list[list[Paraphrase]]:
    """Give each text the first quality that fits. A copy has the words of its source or of an earlier sibling."""
    pairs = [(source.text, text) for source, five in zip(sources, texts, strict=True) for text in five if text]
    similarity = dict(zip(pairs, _similarities(pairs), strict=True))

    def quality(source: Post, text: str | None, earlier: Sequence[str | None]) -> Quality:
        if text is None:
            return "malformed"
        # A server saw the source masked.
        if wording(text) in {wording(other) for other in (source.text, mask(source.text), *earlier) if other}:
            return "copied"
        return "drifting" if similarity[source.text, text] < drift_below else "close"

    return [
        [Paraphrase(text, quality(source, text, five[:slot])) for slot, text in enumerate(five)]
        for source, five in zip(sources, texts, strict=True)
    ]


def _spent(usage: Usage) -> dict[str, int]:
    return {name: getattr(usage, name) for name in ("requests", "prompt_tokens", "completion_tokens")}


def _similarities(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """The cosine of each pair's embeddings. They are stored, so that a rerun loads no model."""
    if not pairs:
        return []
    path = cache_folder() / "similarities" / f"{fingerprint([model_revision(EMBEDDER), pairs])[:32]}.json"
    if not path.is_file():
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        vectors = dict(zip(texts, embed(texts), strict=True))
        write_record(path, SIMILARITY_FORMAT, {"cosines": [float(vectors[a] @ vectors[b]) for a, b in pairs]})
    cosines: list[float] = read_record(path, SIMILARITY_FORMAT)["cosines"]
    return cosines


def _save(writings: Sequence[Writing], quote_posts: bool, folder: Path) -> None:
    """A JSON line for each generated post. A rewording discloses what its source does, so `quote_posts` covers it."""
    lines = [
        {"format": GENERATED_FORMAT, "corpus": writing.corpus, "augmenter": writing.augmenter, "source": source.id}
        | {"label": source.label, "quality": each.quality}
        | ({"text": each.text} if quote_posts else {})
        for writing in writings
        for source, five in zip(writing.sources, writing.paraphrases, strict=True)
        for each in five
    ]
    if lines:
        write_atomically(folder / "generated.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
