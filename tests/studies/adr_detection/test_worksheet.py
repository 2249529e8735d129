import csv

import pytest

from healthposts import InputError, Post, Span
from healthposts.prompting import CONNECTIVE, Explainer, load_task
from healthposts.studies.adr_detection.worksheet import read_worksheet, write_worksheet

TASK = load_task("adr")
RASH = Post("1", "=zorvex for pain, now a rash", "Yes", (Span("SYMPTOM", ((12, 16),)), Span("ADR", ((24, 28),))))
PAIN = Post("2", "zorvex for pain, naïvely", "No", (Span("SYMPTOM", ((11, 15),)),))
FINE = Post("3", "all fine", "No")


@pytest.mark.parametrize(
    ("separator", "encoding", "header"), [(",", "utf-8-sig", "rationale"), (";", "cp1252", "Rationale ")]
)
def test_a_worksheet_goes_out_and_comes_back(tmp_path, separator, encoding, header):
    chosen = [RASH, PAIN, FINE, RASH]
    path = write_worksheet(tmp_path, chosen)
    with pytest.raises(InputError, match="Fill that in"):
        read_worksheet(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        _, first, second, third = csv.reader(file)
    assert first[1].startswith("'=")
    rows = [["id", "text", "label", header], [*first[:3], "It followed the drug."], [], [*second[:2], "yes", ""], third]
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    assert write_worksheet(tmp_path, chosen) == path
    explain = Explainer(TASK, written=read_worksheet(path))
    posts = explain([RASH, PAIN, FINE])
    assert [post.label for post in posts] == ["Yes", "Yes", "No"]
    assert TASK.answer(posts[0], reasoning=True) == f"It followed the drug. {CONNECTIVE} Yes"
    assert explain.counts == {"written": 1, "spans": 2}
