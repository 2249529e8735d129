"""Every test here fixes the date, so none fails because time has passed."""

import re
from datetime import date
from pathlib import Path

import pytest
import yaml
from toy_studies import LABELS

from healthposts.llm import ModelSpec, retired
from healthposts.llm.retired import SHUTDOWNS, retirement
from healthposts.runner.plan import make_plan


@pytest.fixture
def set_day(no_settings, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up")

    def set_to(day):
        class Fixed(date):
            @classmethod
            def today(cls):
                return date.fromisoformat(day)

        monkeypatch.setattr(retired, "date", Fixed)

    return set_to


@pytest.mark.parametrize(
    ("day", "notices", "problems"),
    [("2026-10-15", 0, 0), ("2026-10-16", 1, 0), ("2027-01-13", 1, 0), ("2027-01-14", 0, 1), ("2031-01-01", 0, 1)],
)
def test_ninety_days_of_notice_come_before_the_problem(set_day, day, notices, problems):
    set_day(day)
    spec = ModelSpec(model="openai:gpt-4o")
    assert (len(spec.notices()), len(spec.problems())) == (notices, problems)
    assert all("2027-01-14" in said and "openai:gpt-6-luna" in said for said in spec.notices() + spec.problems())
    elsewhere = ModelSpec(model="openai:gpt-4o", base_url="http://127.0.0.1:8000/v1")
    assert elsewhere.notices() == elsewhere.problems() == []


def test_no_successor_and_no_model_of_a_profile_has_a_shutdown_announced():
    named = {f"{provider}:{name}" for provider, days in SHUTDOWNS.items() for each in days.values() for name in each}
    files = (Path(__file__).parents[2] / "params").glob("*/*.yaml")
    values = str([yaml.safe_load(path.read_text(encoding="utf-8")) for path in files])
    in_profiles = set(re.findall(rf"'((?:{'|'.join(SHUTDOWNS)}):[^']+)'", values))
    assert in_profiles
    assert [model for model in named | in_profiles if retirement(model)] == []


def test_the_check_of_a_study_gives_the_notice(set_day):
    set_day("2027-01-01")
    plan = make_plan(LABELS, LABELS.parameters({"llms": "openai:gpt-4o", "methods": "zero_shot"}))
    assert not plan.problems
    assert any("openai:gpt-6-luna" in notice for notice in plan.notices)
