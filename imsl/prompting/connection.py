"""Sending one request to an OpenAI-compatible server, and again while its trouble may pass.

This is plain HTTP. OpenAI's SDK adds headers from several OPENAI_* variables to its requests, whatever their address.
"""

import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from random import Random
from typing import Any, TypeVar

import requests
from tqdm import tqdm

from imsl.prompting.completions import RequestError
from imsl.prompting.credentials import secret_headers, without_key
from imsl.prompting.server_config import ServerConfig

# In seconds. The wait doubles with each retry, so that six of them outlast a quota that is counted by the minute.
FIRST_WAIT = 2.0
LONGEST_OWN_WAIT = 60.0
LONGEST_ASKED_WAIT = 3600.0  # a job that fails can be resumed, which is better than holding a machine for hours
LONGEST_REASON = 500  # characters

Result = TypeVar("Result")


class Connection:
    """Several threads may use it at once."""

    def __init__(self, config: ServerConfig) -> None:
        self.config = config
        self._secret_headers = secret_headers(config)
        self._sessions = threading.local()
        self._is_closed = threading.Event()
        self._has_told_of_waiting = False

    def complete(self, endpoint: str, request: Mapping[str, Any], read: Callable[[int, str], Result]) -> Result:
        """What `read` makes of the response's status and body. Raises RequestError once no retry can help."""
        for retry in range(self.config.retries + 1):
            asked_wait = 0.0
            try:
                response = self._post(endpoint, request)
                asked_wait = _asked_wait(response.headers)
                return read(response.status_code, response.content.decode(errors="replace"))
            except RequestError as error:
                failure = RequestError(self._printable(error.reason), error.status)

            if not failure.may_pass or retry == self.config.retries:
                break
            if asked_wait > LONGEST_ASKED_WAIT:
                raise RequestError(f"{failure.reason}. It asks for a wait of {asked_wait / 60:,.0f} minutes")
            wait = max(asked_wait, _own_wait(retry))
            self._tell_of_waiting(failure, wait)
            self._sleep(wait)
            if self._is_closed.is_set():
                break
        raise failure

    def close(self) -> None:
        """Ends the requests that are waiting for a retry."""
        self._is_closed.set()

    def _post(self, endpoint: str, request: Mapping[str, Any]) -> requests.Response:
        if not hasattr(self._sessions, "own"):  # a session keeps its connection open, but serves only one thread
            self._sessions.own = requests.Session()
        try:
            response: requests.Response = self._sessions.own.post(
                f"{self.config.url}/{endpoint}",
                json=request,
                auth=self._authorise,  # without it, requests would send a login from ~/.netrc
                timeout=self.config.timeout,
                allow_redirects=False,  # the key and the user's texts go to the address that was given, and no other
            )
        except requests.Timeout:
            raise RequestError(f"nothing came within server.timeout={self.config.timeout:g} seconds") from None
        except requests.RequestException as error:
            raise RequestError(f"the connection failed: {_first_cause(error)}") from None
        if response.is_redirect:
            reason = f"it redirects to {response.headers['Location']}, and no redirect is followed"
            raise RequestError(reason, response.status_code)
        return response

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update(self._secret_headers)
        return request

    def _printable(self, reason: str) -> str:
        """One short line, without the key or a terminal's control codes."""
        reason = without_key(reason, self.config)
        visible = "".join(character if character.isprintable() else " " for character in reason)
        return " ".join(visible.split())[:LONGEST_REASON].rstrip(".")

    def _tell_of_waiting(self, failure: RequestError, seconds: float) -> None:
        """Once, and for each wait so long that the job would seem to hang."""
        if not self._has_told_of_waiting or seconds > 2 * LONGEST_OWN_WAIT:
            self._has_told_of_waiting = True
            tqdm.write(f"A request failed: {failure.reason}. Trying again in {seconds:.0f} s.", file=sys.stderr)

    def _sleep(self, seconds: float) -> None:
        self._is_closed.wait(seconds)


def _own_wait(retry: int) -> float:
    wait = min(FIRST_WAIT * 2 ** min(retry, 20), LONGEST_OWN_WAIT)
    return wait * Random().uniform(1, 1.25)  # or requests that failed together would all come back together


def _asked_wait(headers: Mapping[str, str]) -> float:
    """The seconds that a response asks the client to wait. `Retry-After` holds a number or a date."""
    with suppress(KeyError, ValueError):
        return float(headers["Retry-After-Ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["Retry-After"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["Retry-After"]).timestamp() - time.time()
    return 0.0


def _first_cause(error: BaseException) -> BaseException:
    """Such as "Connection refused", which the HTTP libraries wrap several times over."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
