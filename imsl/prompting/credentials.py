"""Which of the user's secrets a server gets."""

import os
import re

from imsl.errors import InputError
from imsl.prompting.server_config import OPENAI_KEY_VARIABLE, ServerConfig

# With its regions, such as eu.api.openai.com. The whole address must match, since parsers differ on odd host names.
_OPENAI_URL = re.compile(r"https://([a-z]+\.)?api\.openai\.com(:443)?(/.*)?", re.IGNORECASE | re.ASCII)
_OPENAI_ACCOUNT_VARIABLES = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
SHORTEST_SECRET = 8  # a shorter key is a placeholder, such as "none", which a reply may hold as a word


def is_openai(url: str) -> bool:
    return bool(_OPENAI_URL.fullmatch(url))


def may_send_key(config: ServerConfig) -> bool:
    """Every config names OPENAI_API_KEY unless the user chose otherwise, so that name alone is no consent."""
    if config.key_variable != OPENAI_KEY_VARIABLE:
        return config.key_url in (None, config.url)
    return is_openai(config.url) or config.key_url == config.url


def secret_headers(config: ServerConfig) -> dict[str, str]:
    """The headers that say who is asking."""
    headers = {}
    if may_send_key(config) and (key := _value_of(config.key_variable)):
        headers["Authorization"] = f"Bearer {key}"
    if is_openai(config.url):
        for header, variable in _OPENAI_ACCOUNT_VARIABLES.items():
            if value := _value_of(variable):
                headers[header] = value
    return headers


def without_key(text: str, config: ServerConfig) -> str:
    """A server may quote the key, and what it says is printed and stored."""
    key = os.environ.get(config.key_variable, "").strip()
    return text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text


def advice_on_key(config: ServerConfig) -> str:
    """What to do about a server that denies access."""
    if not may_send_key(config) and config.key_variable != OPENAI_KEY_VARIABLE:
        return f"No key was sent, since ${config.key_variable} is for {config.key_url}. Type server.key_variable again."
    if not may_send_key(config):
        return (
            f"No key was sent, since ${OPENAI_KEY_VARIABLE} goes only to OpenAI by default. "
            "Type server.key_variable=NAME, with the environment variable that holds this server's key."
        )
    if not _value_of(config.key_variable):
        return f"No key was sent, since ${config.key_variable} is not set."
    return f"Check the key in ${config.key_variable}."


def _value_of(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):  # the HTTP library's own error would quote it
        raise InputError(f"${variable} holds a line break or another character that cannot be sent. Set it again.")
    return value
