"""What is sent to a server, and what is made of its trouble. The server is a mock on loopback."""

import hashlib
import json
import threading
import time
from email.utils import formatdate

import pytest

from imsl.data.cache import Store, entry
from imsl.errors import InputError
from imsl.prompting.answers import Request, collect_replies
from imsl.prompting.chat import ChatServer
from imsl.prompting.completions import Reply
from imsl.prompting.connection import Connection
from imsl.prompting.credentials import secret_headers
from imsl.prompting.prompt import Prompt
from imsl.prompting.server_config import ServerConfig
from tests.chat_server import Response, chat_server, completion, error

SECRETS = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ADMIN_KEY": "secret-admin-key",
    "OPENAI_ORG_ID": "secret-organisation",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Token: secret-token",
}


@pytest.fixture(autouse=True)
def waits(monkeypatch, tmp_path):
    """The seconds that each retry would have waited."""
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    seconds = []
    monkeypatch.setattr(Connection, "_sleep", lambda _, wait: seconds.append(wait))
    return seconds


def ask(server, count=1, seed=0, **settings):
    """The replies to the prompts "row 0", "row 1" and so on."""
    config = ServerConfig.of({"url": server.url, "max_tokens": None, "temperature": "auto", **settings})
    requests = {}
    for number in range(count):
        prompt = Prompt((f"row {number}",), ("A", "B"))
        requests[prompt] = Request(prompt, f"example-{number}", ("saw", "drill"), is_lettered=True)
    replies = collect_replies(ChatServer(config, "any", seed), requests)
    return [replies[prompt] for prompt in requests]


PASSING_TROUBLE = {
    "429": error(429, "Slow down."),
    "503": Response(503, "<html>Unavailable</html>"),
    "error in a 200": error(200, "The provider is down."),
    "error as a text": Response(200, {"error": "The provider is down."}),
    "error with a code": Response(200, {"error": {"code": 429, "message": "Slow down."}}),
    "error in the choice": Response(200, {"choices": [{"message": {"content": "A"}, "error": {"message": "Lost."}}]}),
    "broken off": completion("A", finish_reason="error"),
    "no choices": Response(200, {"choices": []}),
    "no message": Response(200, {"choices": [{}]}),
    "empty and unfinished": completion(None, finish_reason=None),
    "no token made": completion("", usage={"completion_tokens": 0}),
    "half a body": Response(200, '{"choices": [{"mess'),
}


@pytest.mark.parametrize("trouble", PASSING_TROUBLE.values(), ids=PASSING_TROUBLE)
def test_trouble_is_retried_and_is_never_a_reply_or_cached(trouble):
    with chat_server(lambda request: trouble if request.attempt <= 3 else "B") as server:
        with pytest.raises(InputError, match="gave no answer for example-0"):
            ask(server, retries=1)
        assert len(server.requests) == 2
        assert ask(server, retries=1) == [Reply("B")]


def test_a_timeout_is_retried():
    has_retried = threading.Event()

    def answer(request):
        if request.attempt == 1:
            has_retried.wait(10)
            return "Too late."
        has_retried.set()
        return "B"

    with chat_server(answer) as server:
        assert ask(server, timeout=0.3) == [Reply("B")]


def test_the_retries_outlast_a_quota_by_the_minute(waits):
    with chat_server(lambda _: error(429, "Slow down.", {"Retry-After": "1"})) as server, pytest.raises(InputError):
        ask(server)
    assert len(waits) == 6 and 120 < sum(waits) < 160


@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
def test_a_long_wait_that_the_server_asks_for_is_kept(waits, form):
    headers = {
        "seconds": {"Retry-After": "180"},
        "milliseconds": {"Retry-After-Ms": "180000"},
        "date": {"Retry-After": formatdate(time.time() + 180, usegmt=True)},
    }[form]
    with chat_server(lambda request: error(429, "Later.", headers) if request.attempt == 1 else "B") as server:
        assert ask(server) == [Reply("B")]
    assert waits == [pytest.approx(180, abs=10)]


def test_a_wait_of_a_day_fails_the_job_at_once(waits):
    answer = error(429, "The daily quota is spent.", {"Retry-After": "86400"})
    with chat_server(lambda _: answer) as server, pytest.raises(InputError, match=r"quota is spent.*1,440 minutes"):
        ask(server)
    assert not waits


@pytest.mark.parametrize(
    "response",
    [
        error(404, "No such model"),
        Response(404, "No such model"),
        Response(400, {"detail": "No such model"}),
        Response(400, {"object": "error", "message": "No such model"}),
        Response(422, {"error": "No such model", "error_type": "validation"}),
        Response(200, {"error": {"code": 404, "message": "Provider error", "metadata": {"raw": "No such model"}}}),
        Response(200, "<html>No such model</html>"),
    ],
)
def test_lasting_trouble_costs_few_requests_and_gives_the_servers_reason(response, waits):
    with chat_server(lambda _: response) as server, pytest.raises(InputError, match="No such model"):
        ask(server, count=100)
    assert len(server.requests) <= 4 and not waits


@pytest.mark.parametrize(
    "refusal", [error(400, "Too long."), error(422, "Too long."), completion("", finish_reason="content_filter")]
)
def test_refused_prompts_give_no_score_and_their_examples_are_named(refusal):
    refused = {"row 0", "row 5"}
    with chat_server(lambda request: refusal if request.prompt in refused else "B") as server:
        with pytest.raises(InputError, match=r"(?s)refused 2 of 8 prompts.*: example-0, example-5\."):
            ask(server, count=8)
        refused.clear()
        assert ask(server, count=8) == [Reply("B")] * 8
    assert len(server.requests) == 8 + 2


def test_only_the_text_parts_of_a_message_are_the_reply():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "The answer is A."}]}
    with chat_server(lambda _: completion([thinking, {"type": "text", "text": "B"}])) as server:
        assert ask(server) == [Reply("B")]


def test_a_model_that_says_nothing_has_replied_but_is_asked_again():
    with chat_server(lambda request: "" if request.attempt == 1 else "B") as server:
        assert ask(server) == [Reply("")]
        assert ask(server) == [Reply("B")]


@pytest.mark.parametrize(("max_tokens", "limit"), [(16, "server.max_tokens=16"), (None, "the server's own limit")])
def test_many_replies_that_are_cut_off_give_no_score(max_tokens, limit):
    with chat_server(lambda _: completion("Let us see.\n\nA. saw: this", finish_reason="length")) as server:
        with pytest.raises(InputError, match=f"4 of 4 replies were cut off by {limit}"):
            ask(server, count=10, max_tokens=max_tokens)
        with pytest.raises(InputError, match="2 of 2 replies were cut off"):
            ask(server, count=2, max_tokens=max_tokens)


def test_the_cache_knows_that_a_reply_was_cut_off_and_keeps_none_that_the_server_cut():
    with chat_server(lambda _: completion("B", finish_reason="length")) as server:
        assert ask(server, max_tokens=1) == ask(server, max_tokens=1) == [Reply("B", is_cut_off=True)]
        assert len(server.requests) == 1
        assert ask(server) == ask(server)
        assert len(server.requests) == 3


def test_the_bare_texts_that_release_0_2_0_cached_are_not_used():
    with chat_server(lambda _: "B") as server:
        request = {"model": "any", "max_tokens": 16, "temperature": 0.0}
        old_store = Store(entry("answers", [server.url, request, {}, None], []))
        old_store.put({hashlib.sha256(json.dumps(["row 0"]).encode()).digest(): b"A. saw: this"})
        assert ask(server, max_tokens=16, temperature=0.0) == [Reply("B")]


def reasoning_model(request):
    if "max_tokens" in request.body:
        return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    if "temperature" in request.body:
        return error(400, "'temperature' supports only its default.")
    return "B"


def test_a_reasoning_model_gets_the_settings_that_it_takes_and_each_seed_has_its_own_replies():
    with chat_server(reasoning_model) as server:
        assert ask(server, count=5, max_tokens=900) == [Reply("B")] * 5
        assert len(server.requests) == 2 + 5
        assert server.requests[-1].body["max_completion_tokens"] == 900
        ask(server, count=5, max_tokens=900)
        assert len(server.requests) == 7
        ask(server, count=5, max_tokens=900, seed=1)
        assert len(server.requests) == 14


def test_a_temperature_that_was_given_is_never_dropped():
    with chat_server(reasoning_model) as server, pytest.raises(InputError, match="supports only its default"):
        ask(server, temperature=0.0)


def test_other_models_get_a_temperature_of_0_whatever_a_refusal_quotes_and_all_seeds_share_their_replies():
    refused = {"row 0"}
    refusal = error(400, "Too long: 'What temperature…'")
    with chat_server(lambda request: refusal if request.prompt in refused else "B") as server:
        with pytest.raises(InputError):
            ask(server, count=3)
        assert [request.body["temperature"] for request in server.requests[-2:]] == [0, 0]
        refused.clear()
        ask(server, count=3, seed=1)
    assert server.attempts["row 1"] == server.attempts["row 2"] == 1


def test_no_secret_reaches_another_server_by_default(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password secret-password\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with chat_server(lambda _: error(401, "Who?")) as server, pytest.raises(InputError, match="No key was sent"):
        ask(server)
    (request,) = server.requests
    assert "Authorization" not in request.headers and "secret" not in str(request.headers)


def test_a_named_key_is_sent_alone_and_follows_no_redirect(monkeypatch):
    monkeypatch.setenv("OWN_KEY", "the-own-key\n")
    with chat_server(lambda _: "B") as other:
        redirect = Response(307, "", {"Location": f"{other.url}/chat/completions"})
        with chat_server(lambda _: redirect) as server, pytest.raises(InputError, match=f"redirects to {other.url}"):
            ask(server, key_variable="OWN_KEY")
    (request,) = server.requests
    assert request.headers["Authorization"] == "Bearer the-own-key" and "secret" not in str(request.headers)
    assert not other.requests


@pytest.mark.parametrize("url", ["https://api.openai.com/v1", "https://eu.api.openai.com:443/v1/"])
def test_openais_own_address_is_given_its_key_organisation_and_project(url):
    assert secret_headers(ServerConfig(url=url)) == {
        "Authorization": "Bearer secret-key",
        "OpenAI-Organization": "secret-organisation",
        "OpenAI-Project": "secret-project",
    }


@pytest.mark.parametrize(
    "url",
    [
        "http://api.openai.com/v1",
        "https://api.openai.com:8443/v1",
        "https://api.openai.com.example.org/v1",
        "https://example.org/api.openai.com",
        "https://example.org\\.api.openai.com/v1",
        "https://myapi.openai.com/v1",
    ],
)
def test_an_address_that_only_looks_like_openais_is_given_nothing(url):
    assert secret_headers(ServerConfig(url=url)) == {}


def test_a_key_that_cannot_be_sent_is_not_quoted(monkeypatch):
    monkeypatch.setenv("OWN_KEY", "secret\nkey")
    with chat_server(lambda _: "B") as server, pytest.raises(InputError, match="OWN_KEY holds a line break") as caught:
        ask(server, key_variable="OWN_KEY")
    assert "secret" not in str(caught.value)


def test_a_key_of_your_own_goes_only_to_the_address_that_it_was_typed_for(monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret-of-mine")
    stored = {"url": "https://one.example/v1", "key_url": "https://one.example/v1", "key_variable": "MY_KEY"}
    assert secret_headers(ServerConfig.of(stored)) == {"Authorization": "Bearer secret-of-mine"}
    assert secret_headers(ServerConfig.of(stored | {"url": "https://other.example/v1"})) == {}
