"""Telling a model's reply from a server's trouble, in the response to a request for a chat completion."""

import json
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

# The finish reasons of a reply that the server, and not the model, brought to an end.
_CUT_OFF = ("length", "model_length", "max_tokens")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_FILTERED = "content_filter"


@dataclass(frozen=True)
class Reply:
    """What a model said."""

    text: str
    is_cut_off: bool = False  # by a limit on its tokens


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
        return self.status is None or self.status in (408, 409, 429) or self.status >= 500

    @property
    def is_refusal(self) -> bool:
        """Does the server object to what the request holds, such as a setting or too long a prompt?"""
        return self.status in (400, 413, 422)


def reply_in(status: int, body: str) -> Reply:
    """The reply that a response holds. Raises RequestError if it holds none, whatever its status."""
    try:
        document = json.loads(body)
    except ValueError:
        document = body
    if status != HTTPStatus.OK:
        raise RequestError(f"{_reason_in(document)} (status {status})", status)
    if not isinstance(document, dict):
        # A web page means a wrong address, where half a document means a broken connection.
        is_web_page = body.lstrip().startswith("<")
        raise RequestError(f"this is no chat completion: {body}", HTTPStatus.NOT_FOUND if is_web_page else None)

    _raise_reported_error(document)
    match document:
        case {"choices": [dict() as choice, *_]}:
            _raise_reported_error(choice)
            return _reply_of(choice, document.get("usage"))
    raise RequestError(f"the response holds no reply: {_reason_in(document)}")


def _raise_reported_error(part: dict[str, Any]) -> None:
    """A gateway sends status 200 before the model has begun, and so reports a later failure in the body."""
    if not (error := part.get("error")):
        return
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if code.isdecimal() and 400 <= int(code) < 600:
        raise RequestError(f"{_reason_in(error)} (status {code})", int(code))
    raise RequestError(_reason_in(error))


def _reply_of(choice: dict[str, Any], usage: Any) -> Reply:
    finish_reason = choice.get("finish_reason")
    if finish_reason in _BROKEN_OFF:
        raise RequestError(f"the reply broke off (finish_reason={finish_reason})")
    if finish_reason == _FILTERED:
        raise RequestError(f"a filter withheld the reply (finish_reason={finish_reason})", HTTPStatus.BAD_REQUEST)

    message = choice.get("message")
    if not isinstance(message, dict):
        raise RequestError("the response holds no message")
    text = _text_of(message.get("content") or message.get("refusal"))

    made_no_token = isinstance(usage, dict) and usage.get("completion_tokens") == 0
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
