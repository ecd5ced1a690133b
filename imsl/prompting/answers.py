"""Collecting a model's answers from a server. If the server's trouble would enter the score, the job fails instead."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus

from imsl.errors import InputError
from imsl.prompting.client import Server
from imsl.prompting.completions import CANNOT, Reply, RequestError
from imsl.prompting.credentials import advice_on_key
from imsl.prompting.prompt import Prompt
from imsl.prompting.replies import read_reply
from imsl.prompting.server_config import ServerConfig

# Trouble with more prompts than both of these comes from the settings, and not from a few odd examples.
FEW_PROMPTS = 3
SMALL_SHARE = 0.05
MOST_EXAMPLES_NAMED = 10


@dataclass(frozen=True)
class Request:
    """A prompt, with what it takes to read its reply."""

    prompt: Prompt
    example: str  # its name in messages
    options: tuple[str, ...] = ()  # in the order in which the prompt lists them
    is_lettered: bool = False

    def read(self, reply: Reply) -> int | None:
        """The place of the option that the reply gives, or None if it is unreadable."""
        return read_reply(reply.text, self.options, self.is_lettered, reply.is_cut_off)


def collect_replies(server: Server, requests: Mapping[Prompt, Request]) -> dict[Prompt, Reply]:
    """The model's reply to every request. Raises InputError if one is missing, or if many were cut off."""
    replies: dict[Prompt, Reply] = {}
    refusals: dict[Prompt, RequestError] = {}
    cut_off: list[Reply] = []
    few = max(FEW_PROMPTS, SMALL_SHARE * len(requests))

    with closing(server.ask([request.prompt for request in requests.values()])) as outcomes:
        for outcome in outcomes:
            request, result = requests[outcome.prompt], outcome.result
            if isinstance(result, Reply):
                replies[outcome.prompt] = result
                if result.is_cut_off and request.read(result) is None:
                    cut_off.append(result)
            elif result.is_refusal:  # the job goes on, so that it can name all the examples at fault
                refusals[outcome.prompt] = result
            else:
                raise _failure(server.config, request, result)

            if len(cut_off) > few or len(cut_off) == len(requests):
                raise _many_cut_off(server.config, cut_off, len(replies))
            if len(refusals) > (few if replies else FEW_PROMPTS):
                break

    if refusals:
        raise _refused(server.config, requests, refusals, len(replies))
    return replies


def _failure(config: ServerConfig, request: Request, error: RequestError) -> InputError:
    if error.status == CANNOT:
        return InputError(f"The server at {config.url} cannot serve this job: {error.reason}.")
    if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        advice = advice_on_key(config)
    elif error.may_pass:
        advice = "Check that the server is up. If it is busy, lower server.concurrency or raise server.retries."
    else:
        advice = "Check model and server.url, which usually ends in /v1."
    return InputError(
        f"The server at {config.url} gave no answer for {request.example}: {error.reason}.\n"
        f"{advice}{_how_to_resume(config)}"
    )


def _refused(
    config: ServerConfig, requests: Mapping[Prompt, Request], refusals: Mapping[Prompt, RequestError], answered: int
) -> InputError:
    refused = [prompt for prompt in requests if prompt in refusals]  # in the order of the data
    examples = list(dict.fromkeys(requests[prompt].example for prompt in refused))
    named = ", ".join(examples[:MOST_EXAMPLES_NAMED])
    if len(examples) > MOST_EXAMPLES_NAMED:
        named += f" and {len(examples) - MOST_EXAMPLES_NAMED:,} more"

    if answered:
        advice = f"Shorten or remove these examples, or lift the server's limit: {named}.{_how_to_resume(config)}"
    else:
        advice = f"Check model, server.max_tokens, server.temperature and server.options, and the examples {named}."
    return InputError(
        f"The server at {config.url} refused {len(refused):,} of {len(refused) + answered:,} prompts, "
        f"so there is no score: {refusals[refused[0]].reason}.\n{advice}"
    )


def _many_cut_off(config: ServerConfig, cut_off: list[Reply], answered: int) -> InputError:
    if config.max_tokens is None:
        limit = "the server's own limit"
        advice = "Set a higher one with server.max_tokens, or ask for a shorter reply in prompt.template."
    else:
        limit = f"server.max_tokens={config.max_tokens}"
        advice = "Raise it, or lift it with server.max_tokens=null."
    return InputError(
        f"{len(cut_off):,} of {answered:,} replies were cut off by {limit}, so a score would measure that limit. "
        f"One ends in {cut_off[0].text[-80:]!r}.\n{advice}"
    )


def _how_to_resume(config: ServerConfig) -> str:
    return " The replies so far are cached, so the same command goes on from there." if config.cache else ""
