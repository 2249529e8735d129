"""The LLM as augmenter: five paraphrases of each training post, and what is wrong with them."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple, get_args

from healthposts.data.splits import Split
from healthposts.experiment.progress import showing_progress
from healthposts.experiment.study import Study
from healthposts.llm import Llm, ModelSpec, open_llm
from healthposts.llm.masking import mask
from healthposts.methods.prompted import CHARACTERS_PER_TOKEN, TOKENS_PER_MESSAGE
from healthposts.posts import Post
from healthposts.prompting.embeddings import EMBEDDER, embed
from healthposts.storage import cache_folder, fingerprint, read_record, write_atomically, write_record
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.paraphrase_task import SLOTS, ParaphraseTask, load_paraphrase_task
from healthposts.studies.llm_augmentation.prompts import by_name
from healthposts.torch_support.hub import model_revision

Quality = Literal["malformed", "copied", "drifting", "close"]
QUALITIES: tuple[Quality, ...] = get_args(Quality)
# For each source's text, the texts of its five paraphrases. None stands where nothing usable came back.
ParaphraseTexts = Mapping[str, Sequence[str | None]]

SIMILARITY_FORMAT = GENERATED_FORMAT = 1
# Greedy decoding would write the same post five times.
SINGLE_TEMPERATURE = 0.7
# It paraphrases the bundled sample for the page, where the real sources may not be quoted.
SMALL_AUGMENTER = ModelSpec(model="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
HANDLE_OR_LINK = re.compile(r"@\w+|https?://\S+|\[link\]")


class Paraphrase(NamedTuple):
    text: str | None
    quality: Quality
    cosine: float | None


@dataclass(frozen=True)
class ParaphraseSet:
    """What one augmenter wrote for one corpus, and what that cost. `model` is the LLM's identity."""

    corpus: str
    augmenter: str
    by_source: Mapping[Post, Sequence[Paraphrase]]
    usage: Mapping[str, int]
    model: Mapping[str, Any]

    @property
    def texts(self) -> ParaphraseTexts:
        return {source.text: [each.text for each in five] for source, five in self.by_source.items()}

    def row(self) -> dict[str, Any]:
        counts = Counter(each.quality for five in self.by_source.values() for each in five)
        names = {"corpus": self.corpus, "augmenter": self.augmenter, "sources": len(self.by_source)}
        return {**names, **{quality: counts[quality] for quality in QUALITIES}, **self.usage, "model": self.model}


def paraphrase(llm: Llm, task: ParaphraseTask, sources: Sequence[Post], tokens: int) -> list[list[str | None]]:
    """Five paraphrases of each source, of up to `tokens` each. One that is missing or cut short is None."""
    prompts = [task.messages(source) for source in sources]
    # One request for a list of five, or five requests for one paraphrase each.
    reply_tokens = tokens * SLOTS // task.requests
    rounds = [llm.generate(prompts, reply_tokens, task.stop, repeat) for repeat in range(task.requests)]
    return [task.read(replies) for replies in zip(*rounds, strict=True)]


def paraphrase_sources(study: Study[LlmAugmentation]) -> list[ParaphraseSet]:
    """Have each augmenter paraphrase the sources of each corpus."""
    sets = [
        write_set(study.params, corpus, sources_of(split), name, llm)
        for corpus, split in study.posts_for("augmentation").items()
        for name, llm in by_name(study.params.augmenters).items()
    ]
    study.findings["generated_posts"] = [each.row() for each in sets]
    study.writers["generated"] = partial(_save, sets, study.params.quote_posts)
    return sets


def sources_of(split: Split) -> list[Post]:
    """Each post that trains in some fold, once for all folds."""
    return list({post.text: post for fold in split.folds for post in fold.train}.values())


def task_of(params: LlmAugmentation) -> ParaphraseTask:
    return load_paraphrase_task(params.augmentation_style, params.augmentation_template)


def write_set(params: LlmAugmentation, corpus: str, sources: list[Post], name: str, spec: ModelSpec) -> ParaphraseSet:
    task = task_of(params)
    is_greedy = task.requests > 1 and not spec.temperature
    llm = open_llm(spec, temperature=SINGLE_TEMPERATURE) if is_greedy else open_llm(spec)
    with showing_progress(f"{corpus}, {name} paraphrases"):
        texts = paraphrase(llm, task, sources, params.paraphrase_tokens)
    usage = {count: getattr(llm.usage, count) for count in ("requests", "prompt_tokens", "completion_tokens")}
    return ParaphraseSet(corpus, name, assess(sources, texts, params.drift_below), usage, llm.spec.identity())


def estimate_usage(params: LlmAugmentation, sources: Sequence[Post]) -> dict[str, int]:
    """Roughly what one augmenter will spend on these sources. No model is loaded."""
    task, length = task_of(params), fmean(len(source.text) for source in sources)
    messages = task.messages(Post("typical", "x" * round(length)))
    sent = sum(len(message["content"]) / CHARACTERS_PER_TOKEN + TOKENS_PER_MESSAGE for message in messages)
    written = len(sources) * SLOTS * min(length / CHARACTERS_PER_TOKEN, params.paraphrase_tokens)
    requests = len(sources) * task.requests
    return {"requests": requests, "prompt_tokens": round(requests * sent), "completion_tokens": round(written)}


def words_of(text: str) -> str:
    """A model that changes only case, punctuation, handles or links has made a copy."""
    return " ".join(re.findall(r"\w+", HANDLE_OR_LINK.sub(" ", text).casefold()))


def assess(
    sources: Sequence[Post], texts: Sequence[Sequence[str | None]], drift_below: float
) -> dict[Post, list[Paraphrase]]:
    """Give each text the first quality that fits. A copy has the words of its source or of an earlier sibling."""
    pairs = [(source.text, text) for source, five in zip(sources, texts, strict=True) for text in five if text]
    cosines = dict(zip(pairs, _similarities(pairs), strict=True))

    def assessed(source: Post, text: str | None, earlier: Sequence[str | None]) -> Paraphrase:
        if text is None:
            return Paraphrase(None, "malformed", None)
        cosine = cosines[source.text, text]
        # A server saw the source masked.
        if words_of(text) in {words_of(other) for other in (source.text, mask(source.text), *earlier) if other}:
            return Paraphrase(text, "copied", cosine)
        return Paraphrase(text, "drifting" if cosine < drift_below else "close", cosine)

    return {
        source: [assessed(source, text, five[:slot]) for slot, text in enumerate(five)]
        for source, five in zip(sources, texts, strict=True)
    }


def _similarities(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """The cosine of each pair's embeddings. They are cached, so that a rerun loads no model."""
    if not pairs:
        return []
    path = cache_folder() / "similarities" / f"{fingerprint([model_revision(EMBEDDER), pairs])[:32]}.json"
    if not path.is_file():
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        vectors = dict(zip(texts, embed(texts), strict=True))
        write_record(path, SIMILARITY_FORMAT, {"cosines": [float(vectors[a] @ vectors[b]) for a, b in pairs]})
    cosines: list[float] = read_record(path, SIMILARITY_FORMAT)["cosines"]
    return cosines


def _save(sets: Sequence[ParaphraseSet], quote_posts: bool, folder: Path) -> None:
    """A JSON line for each paraphrase. It discloses what its source does, so `quote_posts` covers it."""
    lines = [
        {"format": GENERATED_FORMAT, "corpus": written.corpus, "augmenter": written.augmenter, "source": source.id}
        | {"label": source.label, "quality": each.quality}
        | ({"text": each.text} if quote_posts else {})
        for written in sets
        for source, five in written.by_source.items()
        for each in five
    ]
    if lines:
        write_atomically(folder / "generated.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
