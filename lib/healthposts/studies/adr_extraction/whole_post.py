"""What marking the whole post scores on positives, and what that means for the paper's figures."""

from collections.abc import Sequence

from healthposts.experiment import Run
from healthposts.experiment.published import published_figures


def in_brief(runs: Sequence[Run]) -> list[str]:
    """For the summary, from the first of the runs of `whole_post` on positives that has any posts."""
    return [
        f"Marking the whole post, without reading it, has overlap F1 {run.score('overlap').f1:.3f} on the "
        f"{len(run.posts):,} test posts of {run.corpus} that hold a reaction, and {run.score('cocos').f1:.3f} by the "
        f"paper's rule, cocos. Counted word by word, its token F1 is {run.score('token').f1:.3f}; we judge by that."
        for run in runs
        if run.posts
    ][:1]


def beside_the_paper(runs: Sequence[Run]) -> str:
    """A paragraph. Each of the paper's case reports is an annotation row, and so has exactly one marked span."""
    singles = (run.only("one span", lambda post: len(post.spans) == 1) for run in runs)
    if not (single := next((run for run in singles if run.posts), None)):
        return "No test post of this run holds exactly one reaction, as each of the paper's case reports does."
    f1 = single.score("cocos").f1
    figures = {each.ours: each for each in published_figures("adr_extraction") if each.corpus == "ade"}
    tagger, llm = figures["positives_tagger"], figures["zero_shot"]
    measured = (
        f"The paper draws its case reports from a table with one reaction to a row. Marking the whole post has cocos "
        f"F1 {f1:.3f} on the {len(single.posts):,} test posts of {single.corpus} that hold just one. The paper reports "
        f"{llm.value:.2f} ({llm.method}) and {tagger.value:.2f} ({tagger.method}, which it quotes "
        "from others, who had their own scorer)."
    )
    if f1 < tagger.value:
        return measured
    return (
        f"{measured} So by its rule, on any posts of that kind, a method that reads nothing does at least as well "
        f"as either. Those models may well be good, but by such a rule even {tagger.value:.2f} cannot show it."
    )
