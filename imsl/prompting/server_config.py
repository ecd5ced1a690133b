"""The keys of the config's section `server`."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from imsl.config.types import Amount, Count, Flag, Mark, Section, Whole

OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"


class ServerConfig(Section):
    url: str
    key_variable: Annotated[str, Mark.NO_EFFECT] = OPENAI_KEY_VARIABLE
    key_url: Annotated[str | None, Mark.NO_EFFECT] = None  # the address for which the user typed `key_variable`
    first_token: Flag = False
    max_tokens: Count | None = 16
    temperature: Amount | Literal["auto"] | None = 0.0
    options: dict[str, Any] = Field({})
    concurrency: Annotated[Count, Mark.NO_EFFECT] = 8
    timeout: Annotated[Amount, Field(gt=0), Mark.NO_EFFECT] = 60
    retries: Annotated[Whole, Mark.NO_EFFECT] = 6
    cache: Annotated[Flag, Mark.NO_EFFECT] = True

    @field_validator("url", "key_url")
    @classmethod
    def _holds_no_key(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
            raise ValueError("give an address such as http://localhost:8000/v1. It is stored, so it may hold no key")
        return url.rstrip("/")

    @field_validator("key_variable")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not (name.isidentifier() and name.isupper()):
            raise ValueError("give the name of an environment variable, in capitals, and never the key itself")
        return name
