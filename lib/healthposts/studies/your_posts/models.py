"""The models that read the file: the built-in one, wherever saved or trained ones do not take its place."""

from pathlib import Path
from typing import Literal, NamedTuple

from healthposts.data.splits import Fold
from healthposts.errors import InputError
from healthposts.experiment import Run, Study, load_dataset
from healthposts.experiment.engine import Job, fit_all
from healthposts.labelling.chain import gives_labels
from healthposts.methods import Method, ReactionFinder, builtin_model
from healthposts.methods.integrity import read_saved, saved_fingerprint, verify_saved
from healthposts.methods.loading import load_model, open_saved, with_users_server
from healthposts.methods.notices import notices
from healthposts.methods.prompted import Prompted
from healthposts.posts import Post
from healthposts.scores import is_yes_no
from healthposts.storage import fingerprint
from healthposts.studies.your_posts.params import YourPosts

DRUG, REACTION = {"DRUG"}, {"ADR", "EFFECT"}
Role = Literal["detector", "tagger"]


class Readers(NamedTuple):
    """`chain` is for `label_posts`, and `key` changes whenever its answers may. `notes` say how far to trust it."""

    chain: list[Method]
    key: str
    trained: list[Run]
    notes: list[str]


def saved_as(params: YourPosts, role: Role) -> list[Path]:
    """The folders in `models` that can play this role. One that was fine-tuned from the built-in model plays both."""
    folders = [Path(folder).expanduser() for folder in params.models]
    return [each for each in folders if _is_finder(each) or is_yes_no(_labels(each)) == (role == "detector")]


def is_trained(params: YourPosts, role: Role) -> bool:
    return bool(params.corpora) and params.wants(role) and not saved_as(params, role)


def uses_builtin(params: YourPosts) -> bool:
    roles: tuple[Role, ...] = ("detector", "tagger")
    return not all(saved_as(params, role) or is_trained(params, role) for role in roles)


def reviewed_posts(params: YourPosts) -> list[Post]:
    return [post for file in params.extra_training for post in load_dataset(file, ["adr"]).posts]


def check_models(params: YourPosts) -> None:
    for folder in (Path(name).expanduser() for name in params.models):
        with_users_server(folder, read_saved(folder).get("settings", {}), [params.llm] if params.llm else [])
        verify_saved(folder)
    if len(saved_as(params, "detector")) > 1:
        raise InputError("models: give one Yes/No detector at most.")
    types = {label.upper() for each in saved_as(params, "tagger") if not _is_finder(each) for label in _labels(each)}
    if types and not ((types & DRUG or params.read_options.get("drug_column")) and types & REACTION):
        raise InputError(
            f"models: these know {', '.join(sorted(types))}. Between them, taggers must know DRUG and either "
            "ADR or EFFECT; a drug_column in read_options does for DRUG. Add one that does, or leave them out."
        )
    if params.extra_training and not uses_builtin(params):
        raise InputError("extra_training fine-tunes the built-in model, and `models` or `corpora` take its place here.")


def open_readers(study: Study[YourPosts]) -> Readers:
    """Load the saved models, train what `corpora` ask for, and let the built-in model do whatever is left."""
    params, trained = study.params, []
    check_models(params)
    tasks: dict[Role, str] = {"detector": "adr", "tagger": "drug_reactions"}
    for role, task in tasks.items():
        if is_trained(params, role):
            study.split(dict([next(iter(study.load(task).items()))]))
            trained += study.run(role)
    saved = [Path(folder).expanduser() for folder in params.models]
    models = [open_saved(folder, [params.llm] if params.llm else []) for folder in saved]
    notes = [f"The model {at.name}: {note}" for at, m in zip(saved, models, strict=True) for note in notices(m.details)]
    models += [run.model() for run in trained]
    key: list[object] = [*map(saved_fingerprint, [*saved, *(run.fits[0].model_folder for run in trained)])]
    if uses_builtin(params):
        reviewed = reviewed_posts(params)
        models.append(finder := _fine_tuned(study, reviewed) if reviewed else builtin_model())
        key += [finder.identity(), [(post.text, post.label, post.spans, post.drug) for post in reviewed]]
        notes += [f"The built-in model was fine-tuned on {len(reviewed):,} reviewed posts."] * bool(reviewed)
    key += [model.identity() if isinstance(model, Prompted) else model.version for model in models]
    # Detectors come first, so that the others read only the posts that they flag.
    chain = sorted(models, key=lambda model: (not gives_labels(model), model.finds_spans))
    return Readers(chain, fingerprint(key), trained, notes)


def _fine_tuned(study: Study[YourPosts], reviewed: list[Post]) -> Method:
    """Reviewed posts are few, and chosen for being hard, so all are trained on and none is held out."""
    params = study.params
    job = Job("fine-tuning", ReactionFinder(epochs=params.epochs, seed=params.seed), Fold(reviewed, [], []))
    (fit,) = fit_all([job], params.engine, params.ray_address)
    model = load_model(fit.model_folder)
    study.writers["built-in model"] = lambda folder: model.save(folder / "models" / "builtin")
    return model


def _labels(folder: Path) -> list[str]:
    labels: list[str] = read_saved(folder).get("details", {}).get("labels", ["nothing"])
    return labels


def _is_finder(folder: Path) -> bool:
    return read_saved(folder).get("kind") == ReactionFinder.kind
