"""What is sent to a server for chat completions, with the settings that its model accepts."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from imsl.prompting.client import Received, Server
from imsl.prompting.completions import RequestError, first_tokens_in, reply_in
from imsl.prompting.connection import Connection
from imsl.prompting.credentials import without_key
from imsl.prompting.first_token import MOST_TOKENS
from imsl.prompting.prompt import Prompt
from imsl.prompting.server_config import ServerConfig

ENDPOINT = "chat/completions"
# Names the cache's entries. Those without it hold bare texts, which do not say whether they were cut off.
CACHE_FORMAT = 2
FOR_FIRST_TOKEN = {"max_tokens": 1, "logprobs": True, "top_logprobs": MOST_TOKENS}


class ChatServer(Server):
    """Its reply to a prompt is the model's text and, under `server.first_token`, that text's likeliest starts."""

    def __init__(self, config: ServerConfig, model: str, seed: int) -> None:
        super().__init__(config, model, seed)
        temperature = 0.0 if config.temperature == "auto" else config.temperature
        settings = {"max_tokens": config.max_tokens, "temperature": temperature}
        self._settings: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
        if config.first_token:
            self._settings |= FOR_FIRST_TOKEN

    def _cache_inputs(self) -> list[Any]:
        config = self.config
        length = "first token" if config.first_token else config.max_tokens
        return [CACHE_FORMAT, config.url, self.model, length, config.temperature, config.options]

    def _as_sent(self, prompt: Prompt) -> Any:
        return prompt.turns

    def _receive(self, prompt: Prompt, connection: Connection) -> Received:
        read = first_tokens_in if self.config.first_token else reply_in
        settings = first_settings = self._settings
        while True:
            request = {"model": self.model, "messages": prompt.messages, **settings, **self.config.options}
            try:
                reply = connection.complete(ENDPOINT, request, read)
                break
            except RequestError as error:
                other_settings = self._settings_after(error, settings)
                if other_settings is None:
                    raise
                settings = other_settings

        if settings != first_settings:  # only the reply shows that a setting was at fault, and not the prompt
            self._adopt(settings)
        # The server's own limit may be raised without a change to the request, and an empty reply may be a fluke.
        is_cut_by_server = reply.is_cut_off and self.config.max_tokens is None
        return Received(
            replace(reply, text=without_key(reply.text, self.config)),
            is_sampled=request.get("temperature") != 0,
            is_worth_keeping=bool(reply.text.strip() or reply.first_tokens) and not is_cut_by_server,
        )

    def _settings_after(self, error: RequestError, settings: Mapping[str, Any]) -> dict[str, Any] | None:
        """Those to try next, if the server objects to one as OpenAI's reasoning models do."""
        if not error.is_refusal:
            return None
        others = dict(settings)
        if "max_tokens" in others and "max_completion_tokens" in error.reason:
            others["max_completion_tokens"] = others.pop("max_tokens")
            return others
        if "temperature" in others and "temperature" in error.reason.lower() and self.config.temperature == "auto":
            del others["temperature"]
            return others
        return None

    def _adopt(self, settings: dict[str, Any]) -> None:
        if "temperature" in self._settings and "temperature" not in settings:
            note = "Note: The model takes no temperature of 0, so it samples its replies, and each seed has its own."
            tqdm.write(note, file=sys.stderr)
        self._settings = settings
