"""Which model to use and how. A spec is written into notebooks and results, so it never holds a key."""

import os
import re
from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from healthposts.errors import InputError
from healthposts.llm.local import LocalBackend
from healthposts.llm.providers import AZURE_ENDPOINT, COMPATIBLE, PROVIDERS, Provider, is_loopback, is_plain_address
from healthposts.llm.retired import NOTICE_DAYS, retirement
from healthposts.torch_support.hub import model_revision

DEFAULT_BUDGET = 10_000
LOCAL_FIELDS = ("precision", "adapter")
SERVER_FIELDS = ("base_url", "api_key_env", "max_requests", "concurrency", "mask")


class ModelSpec(BaseModel):
    """A model, from a string such as "ollama:llama3.1" or a mapping with `model` and any other field.

    Prices are per million tokens. `api_key_env` is the name of the variable that holds the key. `mask` hides handles,
    e-mail addresses and links; unset, it is on for any server that is not on this machine. Unset, `precision` is
    full, or int8 for a large model on a processor that would run it slowly.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    temperature: float = Field(default=0.0, ge=0, le=2)
    top_p: float = Field(default=1.0, gt=0, le=1)
    precision: Literal["full", "int8", "4bit"] | None = None
    adapter: str | None = None
    input_price: float | None = Field(default=None, ge=0)
    output_price: float | None = Field(default=None, ge=0)
    max_requests: int | None = Field(default=None, ge=0)
    concurrency: int | None = Field(default=None, ge=1, le=256)
    mask: bool | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, value: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Take a string too, and keep the input out of every error: a key may have been put anywhere in it."""
        try:
            return validate({"model": value} if isinstance(value, str) else value)
        except ValidationError as error:
            faults = [_without_input(fault) for fault in error.errors()]
        raise ValidationError.from_exception_data(cls.__name__, faults)

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: str) -> str:
        prefix, _, name = (part.strip() for part in model.partition(":"))
        if prefix.lower() not in ("hf", *PROVIDERS) or not name:
            raise ValueError(
                f"write hf:<hub id or folder>, or {', '.join(f'{known}:' for known in PROVIDERS)} and a model's name. "
                "For vLLM or llama.cpp, use openai:<model> with a base_url"
            )
        return f"{prefix.lower()}:{name}"

    @field_validator("base_url")
    @classmethod
    def _check_base_url(cls, address: str | None) -> str | None:
        if address is not None and not is_plain_address(address):
            raise ValueError(
                "give an address such as http://127.0.0.1:8000/v1, with no user, password or query. "
                "Put a key in an environment variable, and give that variable's name as api_key_env"
            )
        return address and address.rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_env")
    @classmethod
    def _check_variable(cls, variable: str | None) -> str | None:
        if variable is not None and not re.fullmatch(r"(?!.*[A-Z0-9]{20})[A-Z_][A-Z0-9_]*", variable):
            raise ValueError("give the name of an environment variable, in capitals (MY_SERVER_KEY), not the key")
        return variable

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for field in SERVER_FIELDS if self.is_local else LOCAL_FIELDS:
            if getattr(self, field) not in (None, "full"):
                raise ValueError(f"{field} does not apply to {self.prefix}: models")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        return self

    @property
    def prefix(self) -> str:
        return self.model.partition(":")[0]

    @property
    def model_id(self) -> str:
        """The name that the hub, the disk or the server knows."""
        return self.model.partition(":")[2]

    @property
    def name(self) -> str:
        """A short name for tables: the last part of the id, with the adapter and precision if there are any."""
        parts = [re.split(r"[/\\]", path.rstrip("/\\"))[-1] for path in (self.model_id, self.adapter) if path]
        return "+".join(parts) + {"int8": " (int8)", "4bit": " (4-bit)"}.get(self.precision or "", "")

    @property
    def used_precision(self) -> str | None:
        """The precision that a local model runs at on this machine."""
        return self.local_backend().weights.precision if self.is_local else None

    @property
    def is_local(self) -> bool:
        """Whether the model runs inside this process."""
        return self.prefix == "hf"

    @property
    def address(self) -> str | None:
        """Where requests go: None for a local model, and for Azure until it is given an endpoint."""
        address = None if self.is_local else self.base_url or PROVIDERS[self.prefix].home()
        if address is None or self.prefix not in ("azure", "ollama"):
            return address
        # Both are usually named by their host alone.
        path = {"azure": "/openai/v1", "ollama": "/v1"}[self.prefix]
        return address.rstrip("/") + ("" if urlsplit(address).path.strip("/") else path)

    @property
    def provider(self) -> Provider:
        """What kind of server is at the address."""
        return COMPATIBLE if self.prefix == "openai" and not self._at_home else PROVIDERS[self.prefix]

    @property
    def key_variable(self) -> str | None:
        """The variable whose key is sent. A provider's own is used at that provider's address alone."""
        return self.api_key_env or (self.provider.key_variable if self._at_home else None)

    @property
    def paid(self) -> bool:
        """Whether requests may cost money: at a provider, at any other machine that takes a key, or with prices."""
        if self.is_local:
            return False
        with_key = self.key_variable is not None and (self.api_key_env is None or self._leaves_machine)
        return with_key or bool(self.input_price or self.output_price)

    @property
    def request_budget(self) -> int | None:
        """The most requests that one process may send to this model."""
        return DEFAULT_BUDGET if self.max_requests is None and self.paid else self.max_requests

    @property
    def masked(self) -> bool:
        return self._leaves_machine if self.mask is None else self.mask

    @property
    def _at_home(self) -> bool:
        return not self.is_local and (self.base_url is None or PROVIDERS[self.prefix].owns(self.base_url))

    @property
    def _leaves_machine(self) -> bool:
        if self.is_local:
            return False
        # A gateway on this machine passes posts on to its provider, as a local Ollama does for its cloud models.
        passed_on = self.provider.hosted or self.model_id.endswith((":cloud", "-cloud"))
        return passed_on or not is_loopback(self.address or "")

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """The price of these tokens, or None if no prices were given."""
        if self.input_price is None or self.output_price is None:
            return None
        return (prompt_tokens * self.input_price + completion_tokens * self.output_price) / 1e6

    def identity(self) -> dict[str, Any]:
        """All that decides this model's replies, but for a server's revision: no server is asked."""
        if self.is_local:
            return self.local_backend().identity()
        sampling = {"temperature": self.temperature, "top_p": self.top_p}
        return {"model": self.model, "address": self.address, "masked": self.masked, **sampling}

    def local_backend(self) -> LocalBackend:
        return LocalBackend(
            self.model_id,
            adapter=self.adapter,
            precision=self.precision,
            temperature=self.temperature,
            top_p=self.top_p,
        )

    def problems(self) -> list[str]:
        """What stands in the way of using this model, each with its remedy. No model server is asked."""
        if self.is_local:
            return [problem for name in (self.model_id, self.adapter) if name and (problem := _hub_problem(name))]
        problems = self.access_problems()
        if self._at_home and (end := retirement(self.model)) and end.days_left <= 0:
            problems.append(f"{self.model} was retired on {end.day}: name a successor, such as {end.successor}.")
        return problems

    def notices(self) -> list[str]:
        """What will soon stand in the way of using this model."""
        if self._at_home and (end := retirement(self.model)) and 0 < end.days_left <= NOTICE_DAYS:
            return [f"{self.model} will be retired on {end.day}: finish by then, or name {end.successor} instead."]
        return []

    def access_problems(self) -> list[str]:
        """Why no request can be sent to this server: a missing or doubtful address or key."""
        problems = []
        address, variable = self.address, self.key_variable
        if address is None:
            problems.append(f"{self.model} needs base_url or {AZURE_ENDPOINT}: https://<resource>.openai.azure.com")
        ambient = os.environ.get("OPENAI_BASE_URL", "").strip()
        elsewhere = ambient and ambient.rstrip("/") != address
        if self.prefix == "openai" and self.base_url is None and elsewhere:
            problems.append(
                f"OPENAI_BASE_URL is set, so it is unclear where {self.model} should send posts and keys. "
                "Give the model a base_url, or unset that variable."
            )
        if variable is None:
            return problems
        key = os.environ.get(variable, "").strip()
        if address and any(each.key_variable == variable and not each.owns(address) for each in PROVIDERS.values()):
            problems.append(
                f"{variable} is sent only to its own provider, not to {address}. "
                "Put this server's key in a variable of another name, and give that name as api_key_env."
            )
        elif not key:
            problems.append(f"{self.model} needs a key: set the environment variable {variable}.")
        elif not re.fullmatch(r"[!-~]+", key):
            problems.append(f"{variable} holds a space or a character that no key has: copy the key again.")
        return problems


def _hub_problem(name: str) -> str | None:
    try:
        model_revision(name)
    except InputError as error:
        return str(error)
    return None


def _without_input(fault: Mapping[str, Any]) -> InitErrorDetails:
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        message = f"a model has no such field; it takes {', '.join(ModelSpec.model_fields)}"
        if re.search("key|token$|secret|password|auth|header", str(fault["loc"][-1]), re.IGNORECASE):
            message = "keys come only from the environment: set a variable, and give its name as api_key_env"
    return InitErrorDetails(type=PydanticCustomError("model_spec", message), loc=fault["loc"], input="<hidden>")
