"""What a run found, in the sentences that open its page."""

from collections.abc import Sequence

from healthposts.experiment import Run, Study
from healthposts.experiment.setup import first_corpora
from healthposts.studies.llm_augmentation.grid import ORIGINALS, REPETITION, Grid
from healthposts.studies.llm_augmentation.params import LlmAugmentation


def summarise(study: Study[LlmAugmentation], grids: Sequence[Grid], rivals: Sequence[tuple[Run, Run]]) -> None:
    """`rivals` pair an encoder's run on gold labels with its run on an LLM's."""
    params, found = study.params, []
    for grid in grids[:1]:
        share, augmenter = grid.shares[-1], grid.augmenters[-1]
        alone, copied, augmented = (grid.fullest(arm, share).score().f1 for arm in (ORIGINALS, REPETITION, augmenter))
        sources = round(share * len(study.posts_for("augmentation")[grid.floor.corpus].folds[0].train))
        found.append(
            f"An encoder that learns from {sources:,} labelled posts of {grid.floor.corpus} has F1 {alone:.3f}. With "
            f"paraphrases by {augmenter} it has {augmented:.3f}, and with as many plain copies {copied:.3f}."
        )
    for gold, llm in rivals[:1]:
        found.append(
            f"In a separate test on {gold.corpus}, an encoder has F1 {gold.score().f1:.3f} with the corpus's own "
            f"training labels, and {llm.score().f1:.3f} with an LLM's."
        )
    asked = first_corpora(
        study.splits, params.grid_corpora if params.augmenters and params.wants("augmentation") else 0
    )
    advice = "Raise source_words, source_posts or the least of grid_shares."
    too_small = [name for name in asked if name not in study.posts_for("augmentation")]
    found += [f"{name} got no augmentation grid: a fit would have had too few posts. {advice}" for name in too_small]
    study.findings["summary"] = found
