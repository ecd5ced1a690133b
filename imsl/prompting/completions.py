"""Telling a model's reply from a server's trouble, in the response to a request for a completion."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

# The finish reasons of a reply that the server, and not the model, brought to an end.
_CUT_OFF = ("length", "model_length", "max_tokens")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_FILTERED = "content_filter"
# The status that we give a response which lacks something that the server does not offer. No retry can help then.
CANNOT = HTTPStatus.NOT_IMPLEMENTED
NO_FIRST_TOKENS = "it gives no log-probabilities, which server.first_token=true needs"


@dataclass(frozen=True)
class Reply:
    """What a model said."""

    text: str
    is_cut_off: bool = False  # by a limit on its tokens
    first_tokens: Mapping[str, float] = field(default_factory=dict)  # its likeliest starts, with their probabilities
    # Of a model that is scored by likelihood, and says nothing. Each has a number for each of the prompt's answers.
    log_likelihoods: Sequence[float] = field(default_factory=list)
    token_counts: Sequence[int] = field(default_factory=list)


class RequestError(Exception):
    """A request brought no reply of the model.

    Args:
        reason: The server's own words, where it gave any.
        status: The HTTP status that describes the trouble, or None if there is none, as after a timeout.
    """

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.status = status

    @property
    def may_pass(self) -> bool:
        """Could the same request succeed later?"""
        if self.status == CANNOT:
            return False
        return self.status is None or self.status in (408, 409, 429) or self.status >= 500

    @property
    def is_refusal(self) -> bool:
        """Does the server object to what the request holds, such as a setting or too long a prompt?"""
        return self.status in (400, 413, 422)


def reply_in(status: int, body: str) -> Reply:
    """The reply that a chat completion holds. Raises RequestError if it holds none, whatever its status."""
    choice, usage = choice_in(status, body)
    return _reply_of(choice, usage)


def first_tokens_in(status: int, body: str) -> Reply:
    """The one token that a chat completion holds, with the likeliest others. Raises RequestError if it lacks those."""
    choice, usage = choice_in(status, body)
    match choice:
        case {"logprobs": {"content": [{"top_logprobs": [_, *_] as listed}, *_]}}:
            probabilities: dict[str, float] = {}
            for entry in listed:
                if isinstance(entry, dict) and is_number(entry.get("logprob")):
                    token = _text_of(entry.get("token"))  # two tokens may have one spelling
                    probabilities[token] = probabilities.get(token, 0) + math.exp(entry["logprob"])
            return Reply(max(probabilities, key=probabilities.__getitem__, default=""), first_tokens=probabilities)

    reply = _reply_of(choice, usage)  # which raises for any trouble of the server's own
    if reply.text or reply.is_cut_off:
        raise RequestError(NO_FIRST_TOKENS, CANNOT)
    return reply  # the model ended its turn at once, and some servers list no tokens then


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def choice_in(status: int, body: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """A response's first `choice`, and its `usage`. Raises RequestError if it has no choice, whatever its status."""
    try:
        document = json.loads(body)
    except ValueError:
        document = body
    if status != HTTPStatus.OK:
        raise RequestError(f"{_reason_in(document)} (status {status})", status)
    if not isinstance(document, dict):
        # A web page means a wrong address, where half a document means a broken connection.
        is_web_page = body.lstrip().startswith("<")
        raise RequestError(f"this is no completion: {body}", HTTPStatus.NOT_FOUND if is_web_page else None)

    _raise_reported_error(document)
    match document:
        case {"choices": [dict() as choice, *_]}:
            _raise_reported_error(choice)
            usage = document.get("usage")
            return choice, usage if isinstance(usage, dict) else {}
    raise RequestError(f"the response holds no reply: {_reason_in(document)}")


def _raise_reported_error(part: dict[str, Any]) -> None:
    """A gateway sends status 200 before the model has begun, and so reports a later failure in the body."""
    if not (error := part.get("error")):
        return
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if code.isdecimal() and 400 <= int(code) < 600:
        raise RequestError(f"{_reason_in(error)} (status {code})", int(code))
    raise RequestError(_reason_in(error))


def _reply_of(choice: dict[str, Any], usage: dict[str, Any]) -> Reply:
    finish_reason = choice.get("finish_reason")
    if finish_reason in _BROKEN_OFF:
        raise RequestError(f"the reply broke off (finish_reason={finish_reason})")
    if finish_reason == _FILTERED:
        raise RequestError(f"a filter withheld the reply (finish_reason={finish_reason})", HTTPStatus.BAD_REQUEST)

    message = choice.get("message")
    if not isinstance(message, dict):
        raise RequestError("the response holds no message")
    text = _text_of(message.get("content") or message.get("refusal"))

    made_no_token = usage.get("completion_tokens") == 0
    if not text.strip() and (finish_reason is None or made_no_token):  # else the model itself said nothing
        raise RequestError("the reply is empty, and nothing shows that the model ran")
    return Reply(text, is_cut_off=finish_reason in _CUT_OFF)


def _text_of(content: Any) -> str:
    """The content of a message is a text, or a list of parts of which some may be the model's thinking."""
    if isinstance(content, list):
        texts = [part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text"]
        content = "".join(map(_text_of, texts))
    # JSON can hold half a character, which no file can.
    return str(content or "").encode(errors="replace").decode()


def _reason_in(document: Any) -> str:
    """The words in an error's body. Servers put them under `error`, `message` or `detail`, at any depth."""
    match document:
        case {"message": message, "metadata": {"raw": from_provider}}:  # a gateway passes another's error on
            return f"{message}: {from_provider}"
        case dict():
            for name in ("error", "message", "detail"):
                if document.get(name):
                    return _reason_in(document[name])
        case str():
            return document.strip() or "it gave no reason"
    return json.dumps(document, ensure_ascii=False)
