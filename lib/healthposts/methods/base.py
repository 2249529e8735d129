"""What every method has in common: settings, `fit`, `predict` and `save`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt, PrivateAttr

from healthposts.data.fingerprint import posts_fingerprint
from healthposts.errors import HealthpostsError, InputError
from healthposts.methods.integrity import MODEL_FILE as MODEL_FILE
from healthposts.methods.integrity import MODEL_FORMAT as MODEL_FORMAT
from healthposts.methods.integrity import checksums, drop_code_entries
from healthposts.posts import Post, Prediction
from healthposts.storage import cache_folder, fingerprint, make_private, write_record
from healthposts.torch_support.hub import model_revision


class Method(BaseModel, ABC):
    """A way to label posts. Its fields are its settings; what it learns lives in private attributes.

    `kind` names the class in saved models. Raise `version` whenever a code change alters the results,
    so that cached fits are made again. `trivial` marks the baselines that every other method must beat,
    `finds_spans` the methods that mark spans where others give a label, and `has_int8` those that heed `use_int8`.
    """

    model_config = ConfigDict(extra="forbid")
    kind: ClassVar[str]
    version: ClassVar[int]
    trivial: ClassVar[bool] = False
    finds_spans: ClassVar[bool] = False
    has_int8: ClassVar[bool] = False

    _details: dict[str, Any] = PrivateAttr(default_factory=dict)

    @abstractmethod
    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        """Learn from `train`, and make every choice on `dev`."""

    @abstractmethod
    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        """One prediction per post, in order."""

    @property
    def details(self) -> dict[str, Any]:
        """What `fit` chose and counted, as plain JSON values. It is saved with the model."""
        if not self._details:
            raise HealthpostsError(f"This {type(self).__name__} has not been fitted: call fit(train, dev) first.")
        return self._details

    @property
    def pretrained(self) -> str | None:
        """A short name for the pretrained model that the method rests on, if any."""
        return None

    @property
    def reads_dates(self) -> bool:
        """Whether a post's date can change its prediction."""
        return False

    @property
    def threshold(self) -> float:
        """The score at which a Yes/No classifier's No becomes Yes."""
        return 0.5

    @property
    def base_models(self) -> list[str]:
        """The Hugging Face ids or folders of the pretrained models that it loads, a prompted LLM aside."""
        return []

    def revisions(self) -> dict[str, str]:
        """The revision of each pretrained model that the results depend on."""
        return {name: model_revision(name) for name in self.base_models}

    def identity(self) -> dict[str, Any]:
        """All that decides the results, the data aside. A fit is stored under it."""
        settings = self.model_dump(mode="json")
        return {"kind": self.kind, "version": self.version, "settings": settings, "revisions": self.revisions()}

    def fit_name(self, train: Sequence[Post], dev: Sequence[Post]) -> str:
        """The name under which a fit on these posts is stored, whole or half done."""
        return f"{self.kind}-{fingerprint([self.identity(), posts_fingerprint(train), posts_fingerprint(dev)])[:32]}"

    def fit_folder(self, train: Sequence[Post], dev: Sequence[Post]) -> Path:
        """Where a study keeps the finished fit."""
        return cache_folder() / "fits" / self.fit_name(train, dev)

    def usage(self) -> dict[str, int]:
        """Requests and tokens spent so far."""
        return {}

    def use_int8(self) -> None:
        """Predict faster from now on, and slightly less exactly."""

    def save(self, folder: str | Path) -> None:
        """Write a folder that `load_model` opens, with a checksum of each file. It holds no pickle."""
        record = {"kind": self.kind, "settings": self.model_dump(mode="json"), "details": self.details}
        folder = Path(folder).expanduser()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The folder may hold other files, which are no part of the model.
        with TemporaryDirectory(prefix=".saving-", dir=folder) as draft:
            self._save_state(Path(draft))
            drop_code_entries(Path(draft))
            files = checksums(Path(draft))
            for name in files:
                (folder / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                make_private(Path(draft, name)).replace(folder / name)
        write_record(folder / MODEL_FILE, MODEL_FORMAT, record | {"sha256": files})

    @classmethod
    def restore(cls, folder: Path, record: dict[str, Any]) -> Self:
        method = cls.model_validate(record["settings"])
        method._details = record["details"]
        method._load_state(folder)
        return method

    def _save_state(self, folder: Path) -> None:
        """Write whatever was learnt that `details` does not hold."""

    def _load_state(self, folder: Path) -> None:
        """Read what `_save_state` wrote."""


class OnOneModel(Method):
    """A method that rests on one pretrained `model`: a Hugging Face id or a folder."""

    model: str

    @property
    def pretrained(self) -> str:
        return Path(self.model).name

    @property
    def base_models(self) -> list[str]:
        return [self.model]


class Schedule(BaseModel):
    """How long and how fast a neural method trains. A small corpus gets more epochs until it has had `min_steps`."""

    epochs: PositiveInt = 3
    min_steps: NonNegativeInt = 0
    learning_rate: PositiveFloat = 1e-4
    batch_size: PositiveInt = 32
    seed: int = 0


def require_dev(dev: Sequence[Post]) -> None:
    if not dev:
        raise InputError(
            "This method makes its choices on development posts, and got none. make_split sets some aside."
        )
