from dataclasses import replace

import pytest

from healthposts import Post, Span, load_corpus
from healthposts.llm import Llm, ModelSpec, Reply
from healthposts.methods import ReasoningClassifier, load_model
from healthposts.prompting import CONNECTIVE, Explainer, load_task, teacher_prompt
from healthposts.prompting.task import reasoning_in

TASK = load_task("adr")
FLAN = "hf:google/flan-t5-small"
RASH = Post("1", "=zorvex for pain, now a rash", "Yes", (Span("SYMPTOM", ((12, 16),)), Span("ADR", ((24, 28),))))
PAIN = Post("2", "zorvex for pain, naïvely", "No", (Span("SYMPTOM", ((11, 15),)),))
FINE = Post("3", "all fine", "No")


def rationales(posts):
    return [post.extra["rationale"] for post in posts]


def test_span_rationales_quote_the_evidence():
    assert rationales(Explainer(TASK)([RASH, PAIN, FINE, replace(FINE, label="Yes")])) == [
        'It mentions "rash". The drug is blamed.',
        'It mentions "pain". The drug is not blamed.',
        "It mentions no side effect.",
        "It mentions a complaint. The drug is blamed.",
    ]


@pytest.mark.parametrize(
    "ending", [f"{CONNECTIVE} Yes", "So, the answer is yes.", "**Final answer:** Yes", "\nAnswer: Yes"]
)
def test_the_conclusion_is_cut_from_the_reasoning(ending):
    assert reasoning_in(f"A rash followed. {ending}") == "A rash followed."


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        (Reply(f"It came after. {CONNECTIVE} Yes"), "teacher"),
        (Reply(f"It came before. {CONNECTIVE} No"), "contradicting"),
        (Reply("Yes"), "unusable"),
        (Reply(f"{CONNECTIVE} Yes"), "unusable"),
        (Reply("Yes, but then", cut_short=True), "unusable"),
        (Reply(error="refused"), "unusable"),
    ],
)
def test_a_faulty_rationale_is_dropped_and_counted_and_its_post_stays(reply, source, monkeypatch):
    monkeypatch.setattr(Llm, "generate", lambda self, prompts, tokens: [reply] * len(prompts))
    explain = Explainer(TASK, ModelSpec(model=FLAN))
    explain([RASH])
    expected = "It came after." if source == "teacher" else 'It mentions "rash". The drug is blamed.'
    assert rationales(explain([RASH])) == [expected] and explain.counts == {source: 1}


def test_a_real_teacher_is_told_the_label_and_explains():
    assert "labels this post No" in teacher_prompt(TASK, PAIN)[-1]["content"]
    explain = Explainer(TASK, ModelSpec(model="hf:HuggingFaceTB/SmolLM2-135M-Instruct"))
    posts = explain(load_corpus("sample_adr")[1:4])
    assert explain.counts["teacher"] and all(CONNECTIVE not in each for each in rationales(posts))


@pytest.mark.parametrize("calibration_posts", [0, 8])
def test_a_real_model_reasons_and_reaches_a_verdict_even_when_cut_short(calibration_posts, tmp_path):
    posts = load_corpus("sample_adr")[1:13]
    method = ReasoningClassifier(llm=FLAN, shots=2, max_new_tokens=3, calibration_posts=calibration_posts)
    predictions = method.fit(Explainer(TASK)([RASH, PAIN]), posts[:8]).predict(posts[8:])
    assert all(each.label and each.reply and 0 <= each.score <= 1 for each in predictions)
    assert method.details["calibrated_on"] == calibration_posts and method.details["without_verdict"] == 4
    assert method.usage()["requests"] == 2 * (4 + calibration_posts)
    method.save(tmp_path)
    assert load_model(tmp_path).predict(posts[8:]) == predictions


def test_a_failed_reply_stays_failed_and_a_verdict_is_not_asked_for_twice(monkeypatch):
    replies = [Reply(error="refused"), Reply(f"It came after. {CONNECTIVE} Yes")]
    monkeypatch.setattr(Llm, "generate", lambda self, prompts, tokens: replies)
    method = ReasoningClassifier(llm=FLAN, calibration_posts=0).fit([], [])
    assert [(each.label, each.error) for each in method.predict([PAIN, RASH])] == [(None, "refused"), ("Yes", None)]
    assert method.usage()["requests"] == 0
