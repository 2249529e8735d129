from pathlib import Path

import pytest
import yaml
from toy_studies import LABELS

from healthposts import InputError
from healthposts.runner.cli import PROFILES
from healthposts.runner.plan import make_plan
from healthposts.studies import STUDIES, design_of

ROOT = Path(__file__).parents[2]


def profile_values(profile, study):
    return yaml.safe_load((ROOT / "params" / profile / f"{study}.yaml").read_bytes())


@pytest.mark.parametrize("study", STUDIES)
def test_each_default_stands_in_the_parameters_cell_and_nowhere_else(study):
    design = design_of(study)
    assert design.notebook == STUDIES[study]
    assert design.defaults == design.parameters().record()
    assert all(field.is_required() for field in design.params.model_fields.values())
    assert profile_values("demo", study) == {"profile": "demo"}


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("study", STUDIES)
def test_every_parameter_file_is_valid_and_survives_papermill(profile, study):
    params = design_of(study).parameters(profile_values(profile, study))
    assert params.profile == profile
    assert design_of(study).parameters(params.record()) == params


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("quote_posts", "false", False),
        ("learning_rate", yaml.safe_load("2e-4"), 0.0002),
        ("max_posts", "null", None),
        ("methods", "svm", ["svm"]),
        ("methods", "svm, encoder", ["svm", "encoder"]),
        ("methods", "[svm, encoder]", ["svm", "encoder"]),
        ("folds", "{cadec: 5}", {"cadec": 5}),
        ("llms", "ollama:llama3.1", ["ollama:llama3.1"]),
        ("llms", "{model: 'ollama:x', temperature: 0.5}", [{"model": "ollama:x", "temperature": 0.5}]),
        ("read_options", "{positive: ADR}", {"positive": "ADR"}),
        ("profile", 2024, "2024"),
    ],
)
def test_values_are_read_as_they_were_meant(name, typed, meant):
    assert LABELS.parameters({name: typed}).record()[name] == meant


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("epocs", 1, "Did you mean 'epochs'"),
        ("epochs", "many", "epochs: .*integer"),
        ("epochs", 0, "greater than 0"),
        ("epochs", True, "true or false"),
        ("learning_rate", "nan", "finite"),
        ("quote_posts", "perhaps", "boolean"),
        ("methods", "smv", "Did you mean 'svm'"),
        ("corpora", "cadek", "Did you mean 'cadec'"),
        ("corpora", "[]", "at least 1"),
        ("corpora", "ade,ade", "two are called ade"),
        ("folds", "{cadek: 5}", "no corpus 'cadek'"),
        ("llms", "gpt-4o", "hf:"),
        ("llms", "[unclosed", "well-formed"),
        ("read_options", "{text_colum: body}", "text_colum"),
        ("prompt_template", "absent.jinja", "absent.jinja"),
    ],
)
def test_a_wrong_parameter_is_named(name, value, cause):
    with pytest.raises(InputError, match=cause):
        LABELS.parameters({name: value})


def test_a_key_typed_into_a_parameter_is_refused_and_not_repeated():
    with pytest.raises(InputError, match="environment") as caught:
        LABELS.parameters({"llms": "{model: 'openai:gpt-4o', api_key: sk-secret}"})
    assert "sk-secret" not in str(caught.value)


def test_a_path_with_a_comma_is_one_path(tmp_path):
    (path := tmp_path / "posts, May.csv").touch()
    assert LABELS.parameters({"corpora": str(path)}).corpora == [str(path)]


def test_the_plan_counts_fits_and_requests_and_names_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("HEALTHPOSTS_DATA", str(tmp_path))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    values = {"corpora": "cadec,sample_adr,ade", "folds": 5, "llms": "openai:gpt-4o", "llm_posts": None}
    plan = make_plan(
        LABELS, LABELS.parameters(values | {"calibration_posts": 0, "methods": "svm,encoder,zero_shot,few_shot"})
    )
    assert plan.fits == 2 * 5 * 2
    assert [usage["requests"] for usage in plan.usage.values()] == [pytest.approx(2 * (480 + 20_896), abs=10)]
    assert any("OPENAI_API_KEY" in problem for problem in plan.problems)
    assert all(
        part in " ".join(plan.notices) for part in ("cadec was not found", "ade will be downloaded", "max_requests")
    )
    assert not list(tmp_path.iterdir())
