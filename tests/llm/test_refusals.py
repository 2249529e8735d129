"""A refusal or a hedge is a failure in every kind of task."""

import pytest

from healthposts.llm import Reply
from healthposts.posts import Post
from healthposts.prompting import load_task

POST = Post("1", "Since zorvex I have a rash, feel unsure on my feet and can't answer the phone.")


@pytest.mark.parametrize("task", ["adr", "adr_spans", "drugs"])
@pytest.mark.parametrize(
    "reply",
    [
        "No, I can't help with medical questions",
        "No.\nI can't help with medical questions.",
        "None\nSorry, I cannot give medical advice.",
        '"I cannot help with that"',
        "I don't know",
        "Unclear",
        "Not enough information",
        "I must decline",
    ],
)
def test_no_label_and_no_empty_list_comes_of_it(task, reply):
    prediction = load_task(task).parse(POST, Reply(reply))
    assert prediction.error
    assert (prediction.label, prediction.spans, prediction.ungrounded) == (None, (), ())


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("can't answer the phone", ["can't answer the phone"]),
        ('"unsure on my feet" - ADR', ["unsure on my feet"]),
        ("unsure on my feet (ADR)", ["unsure on my feet"]),
        ("rash\nI can't give medical advice.", ["rash"]),
        ("None\nThe post does not mention a reaction.", []),
    ],
)
def test_a_list_may_sound_like_one(reply, found):
    prediction = load_task("adr_spans").parse(POST, Reply(reply))
    assert (prediction.error, [span.text_in(POST.text) for span in prediction.spans]) == (None, found)
