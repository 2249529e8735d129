"""What marking the whole post scores on positives, and what that means for the paper's figures."""

from collections.abc import Sequence

from healthposts.experiment import Run
from healthposts.experiment.published import published_figures


def in_brief(runs: Sequence[Run]) -> str:
    """One sentence, for the summary. `runs` are those of `whole_post` on positives."""
    run = runs[0]
    return (
        f"On the {len(run.posts):,} test posts of {run.corpus} that hold a reaction, marking the whole post has "
        f"overlap F1 {run.score('overlap').f1:.3f} and cocos F1 {run.score('cocos').f1:.3f} (the paper's rule), "
        f"but token F1 {run.score('token').f1:.3f}, so our verdicts rest on token F1."
    )


def beside_the_paper(runs: Sequence[Run]) -> str:
    """A paragraph. Each of the paper's case reports is an annotation row, and so has exactly one marked span."""
    singles = (run.only("one span", lambda post: len(post.spans) == 1) for run in runs)
    if not (single := next((run for run in singles if run.posts), None)):
        return "No test post of this run holds exactly one reaction, as each of the paper's case reports does."
    f1 = single.score("cocos").f1
    figures = {each.ours: each for each in published_figures("adr_extraction") if each.corpus == "ade"}
    tagger, llm = figures["positives_tagger"], figures["zero_shot"]
    measured = (
        f"Each row of the paper's case reports has one marked reaction. On the {len(single.posts):,} test posts of "
        f"{single.corpus} that have one, marking the whole post has cocos F1 {f1:.3f}. The paper's figures are "
        f"{llm.value:.2f} ({llm.method}) and {tagger.value:.2f} ({tagger.method}, which it quotes "
        "from others, who had their own scorer)."
    )
    if f1 < tagger.value:
        return measured
    return (
        f"{measured} So by the paper's rule, on its kind of data, a method that reads nothing does at least as well "
        f"as either. Those models may well be good, but by such a rule even {tagger.value:.2f} cannot show it."
    )
