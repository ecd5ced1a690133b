"""Log-likelihoods from a completions server that can echo a prompt with its log-probabilities, as vLLM's does."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from imsl.prompting.client import Received, Server
from imsl.prompting.completions import CANNOT, Reply, RequestError, choice_in, is_number
from imsl.prompting.connection import Connection
from imsl.prompting.prompt import Continuation, Prompt

ENDPOINT = "completions"
# A server takes no empty prompt, and gives no probability for the first token of any.
IN_PLACE_OF_NOTHING = "\n"
NO_ECHO = (
    "it does not give the log-probabilities of a prompt, which takes a server with `echo` and `logprobs`, such as "
    "vLLM. For a chat server, use system=server"
)
OUT_OF_STEP = (
    "its log-probabilities are out of step with its text, so every score would be wrong. The server of "
    "llama-cpp-python does that for a model without a start token"
)


class Echo(NamedTuple):
    """A text as the server has tokenised it, with each token's log-probability."""

    tokens: list[str]
    log_probabilities: list[float]


class EchoServer(Server):
    """Its reply to a prompt has the log-likelihood of each answer, and the number of that answer's tokens.

    We have no tokenizer for the server's model. So it is asked for the prompt alone too, which shows where an
    answer begins. The offsets that servers give cannot be trusted for that: some count a start token's spelling,
    or the halves of a character.
    """

    def _cache_inputs(self) -> list[Any]:
        return [ENDPOINT, self.config.url, self.model, self.config.options]

    def _as_sent(self, prompt: Prompt) -> Any:
        return continuations_of(prompt)

    def _receive(self, prompt: Prompt, connection: Connection) -> Received:
        echoes: dict[str, Echo] = {}

        def echo_of(text: str) -> Echo:
            if text not in echoes:
                echoes[text] = connection.complete(ENDPOINT, self._request(text), partial(echo_in, text))
            return echoes[text]

        totals = []
        token_counts = []
        for given, scored in continuations_of(prompt):
            before = echo_of(given)
            whole = echo_of(given + scored)
            start = len(before.tokens)
            if whole.tokens[:start] == before.tokens:
                totals.append(sum(whole.log_probabilities[start:]))
            else:  # a token spans both texts
                totals.append(sum(whole.log_probabilities) - sum(before.log_probabilities))
            token_counts.append(max(1, len(whole.tokens) - start))
        return Received(Reply("", log_likelihoods=totals, token_counts=token_counts))

    def _request(self, text: str) -> dict[str, Any]:
        # Some servers take max_tokens=0 for no limit, so one token is asked for, and dropped.
        asked = {"prompt": text, "echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
        return {"model": self.model, **asked, **self.config.options}


def continuations_of(prompt: Prompt) -> list[Continuation]:
    """What is sent for each answer."""
    continuations = []
    for place in range(len(prompt.answers)):
        given, scored = prompt.continuation(place)
        continuations.append(Continuation(given or IN_PLACE_OF_NOTHING, scored))
    return continuations


def echo_in(sent: str, status: int, body: str) -> Echo:
    """The tokens of the text that was `sent`, out of the response. Raises RequestError if it lacks them."""
    try:
        choice, usage = choice_in(status, body)
    except RequestError as error:
        # llama.cpp gives this refusal the status of a passing fault, and it would be tried again for minutes.
        if error.status and "echo" in error.reason.lower():
            raise RequestError(NO_ECHO, CANNOT) from error
        raise
    echoed = choice.get("logprobs")
    if not isinstance(echoed, Mapping):
        raise RequestError(NO_ECHO, CANNOT)
    tokens = echoed.get("tokens") or []
    values = echoed.get("token_logprobs") or []

    # Only an echoed prompt starts with a token that has no probability.
    if not values or values[0] is not None or len(tokens) != len(values):
        raise RequestError(NO_ECHO, CANNOT)
    text = str(choice.get("text"))
    written = text.removeprefix(sent).strip() if text.startswith(sent) else ""
    if written.isascii() and written not in str(tokens[-1]):  # a token may spell other letters as their bytes
        raise RequestError(OUT_OF_STEP, CANNOT)

    count = len(tokens) - usage.get("completion_tokens", 1)
    if not all(map(is_number, values[1:count])):
        raise RequestError("some of the prompt's tokens have no log-probability", CANNOT)
    return Echo(tokens[:count], [0.0, *values[1:count]])
