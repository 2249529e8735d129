"""What the LLM's roles will cost, for `--check`. The classifier, annotator and filter share their replies."""

from collections.abc import Iterable, Mapping

from healthposts.data.splits import Fold, Splits, sample_posts
from healthposts.experiment import Dataset
from healthposts.experiment.setup import for_llms
from healthposts.experiment.work import Work
from healthposts.posts import Post
from healthposts.prompting.embeddings import EMBEDDER
from healthposts.studies.llm_augmentation.annotation import learnt_from
from healthposts.studies.llm_augmentation.filtering import every_post
from healthposts.studies.llm_augmentation.grid import grid_points
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.paraphrases import SMALL_AUGMENTER, estimate_usage, sources_of
from healthposts.studies.llm_augmentation.prompts import annotators, by_name, digit_prompt
from healthposts.studies.llm_augmentation.reliability import CONSISTENCY_RUNS


def of_consistency(params: LlmAugmentation, datasets: Mapping[str, Dataset], splits: Splits) -> Work:
    work = Work()
    for corpus, split in splits.items():
        posts = sample_posts(split.folds[0].train, params.consistency_posts, params.seed)
        for llm in params.llms:
            work.add_fits(digit_prompt(params, corpus, llm), [Fold([], [], posts)] * CONSISTENCY_RUNS)
    return work


def of_annotator(params: LlmAugmentation, datasets: Mapping[str, Dataset], splits: Splits) -> Work:
    work = Work(fits=_folds(splits) * len(params.llms) * (1 + len(params.encoders)))
    for corpus, split in splits.items():
        filtered = every_post(for_llms(params, splits)[corpus]) if params.wants("filter") else []
        work.add(_asking(params, splits, corpus, set(learnt_from(split)).difference(filtered)))
    return work


def of_filter(params: LlmAugmentation, datasets: Mapping[str, Dataset], splits: Splits) -> Work:
    work = Work(fits=_folds(splits) * len(params.llms))
    for corpus, split in splits.items():
        work.add(_asking(params, splits, corpus, every_post(split)))
    return work


def of_grid(params: LlmAugmentation, datasets: Mapping[str, Dataset], splits: Splits) -> Work:
    points = len(params.grid_shares) * len(grid_points(params, 1, list(by_name(params.augmenters))))
    work = Work(fits=_folds(splits) * points)
    for split in splits.values():
        work.models += [params.encoders[0], EMBEDDER, *([] if params.quote_posts else [SMALL_AUGMENTER.model_id])]
        for llm in params.augmenters:
            work.add_usage(llm, estimate_usage(params, sources_of(split)))
    return work


def _asking(params: LlmAugmentation, splits: Splits, corpus: str, posts: Iterable[Post]) -> Work:
    """Asking each LLM about those of the posts that it does not classify anyway."""
    work, folds = Work(), for_llms(params, splits)[corpus].folds if params.wants(params.annotator) else []
    new = list(set(posts).difference(*(fold.test for fold in folds)))
    for annotator in annotators(params, corpus).values() if new else ():
        work.add_fits(annotator, [Fold([], [], new)])
    return work


def _folds(splits: Splits) -> int:
    return sum(len(split.folds) for split in splits.values())
