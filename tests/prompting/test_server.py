"""A model behind a server, which here is a mock on loopback."""

import json
import re
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest

from imsl.data.runs import find_runs
from imsl.prompting.replies import read_reply
from tests.servers import running
from tests.tables import write
from tests.user_files import choice_rows, text_rows

KEY, ROWS = "sk-a-made-up-key-1234", choice_rows(9)
REQUESTS = sum(len(row["choices"]) for row in ROWS)


def right_letter(prompt):
    colour = re.search(r"was (\w+)", prompt)[1]
    return re.search(rf"(\w)\. It is {colour}", prompt)[1]


@contextmanager
def server(reply):
    """`reply(prompt, attempt)` gives a text, a status, or None for a completion without choices."""
    attempts = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
            attempts[prompt] += 1
            answer = reply(prompt, attempts[prompt]) if self.headers["Authorization"] == f"Bearer {KEY}" else 401
            status = answer if isinstance(answer, int) else 200
            body = {"choices": [] if answer is None else [{"message": {"role": "assistant", "content": answer}}]}
            if status != 200:
                body = {"error": {"message": f"Not for {self.headers['Authorization']}."}}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with running(Handler) as address:
        yield f"server.url={address}/v1", attempts


@pytest.fixture
def ask(imsl, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    path = write(tmp_path / "rows.jsonl", ROWS)

    def run(*keys):
        data = [] if "data=texts" in keys else ["data=choices", f"data.path={path}"]
        usual = "system=server", "model=any", "data.split=false", "logger=csv", f"output={tmp_path / 'runs'}"
        return imsl("train", *usual, *data, *keys)

    return run


def only_run(tmp_path):
    (run,) = find_runs(tmp_path / "runs")
    return run


def test_requests_are_counted_first_sent_side_by_side_and_cached(ask, tmp_path, capsys):
    first, pair = iter([False]), threading.Barrier(2)

    def reply(prompt, attempt):
        if next(first, True):
            pair.wait(10)  # it passes only if two requests are open at once
        return right_letter(prompt)

    with server(reply) as (url, attempts):
        assert ask(url, "dry_run=true") == 0 and not attempts
        assert f"needs {REQUESTS} requests" in capsys.readouterr().out
        assert ask(url) == ask(url, "rerun=true") == 0
    assert list(attempts.values()) == [1] * REQUESTS and f"{REQUESTS} are cached" in capsys.readouterr().out
    metrics = only_run(tmp_path).metrics
    assert metrics["test/accuracy"] == 1 and metrics["test/flip_rate"] == 0
    assert metrics["test/place_bias"] == pytest.approx(0)


def test_a_model_that_always_says_a_has_all_its_bias_on_the_first_place(ask, tmp_path):
    with server(lambda *_: "A") as (url, attempts):
        assert ask(url, "limit=4") == 0
    run = only_run(tmp_path)
    assert len(attempts) == sum(len(p.scores) for p in run.predictions("test")) and len(run.predictions("test")) == 4
    assert run.metrics["test/place_1_rate"] == run.metrics["test/flip_rate"] == 1
    assert run.metrics["test/place_bias"] == pytest.approx(1 - 4 / len(attempts))


def test_429s_server_errors_and_timeouts_are_retried(ask, tmp_path):
    def reply(prompt, attempt):
        if attempt == 3 and "day 0" in prompt:
            time.sleep(1.5)
            return "Too late."
        return {1: 429, 2: 503}.get(attempt) or right_letter(prompt)

    with server(reply) as (url, attempts):
        assert ask(url, "server.timeout=1", "prompt.rotate=false") == 0
    assert only_run(tmp_path).metrics["test/accuracy"] == 1 and max(attempts.values()) >= 4


def test_empty_unparsable_and_refused_replies_are_counted_and_wrong(ask, tmp_path, capsys):
    faults = {"day 1": "", "day 2": None, "day 3": "Who can say?", "day 4": 400}
    with server(lambda prompt, _: faults.get(re.search(r"day \d", prompt)[0], right_letter(prompt))) as (url, attempts):
        assert ask(url, "prompt.rotate=false") == ask(url, "prompt.rotate=false", "rerun=true") == 0
    assert only_run(tmp_path).metrics == pytest.approx({"test/accuracy": 5 / 9, "test/unparsable_rate": 4 / 9})
    assert "4 of 9 replies give no one option" in capsys.readouterr().err
    assert sorted(attempts.values()) == [1] * 6 + [2] * 3  # only what was no reply at all is asked again


def test_a_few_refused_prompts_are_counted_but_many_fail_the_job(ask, tmp_path, capsys):
    refused = {"day 0"}
    with server(lambda prompt, _: 400 if any(day in prompt for day in refused) else "A") as (url, attempts):
        assert ask(url, "prompt.rotate=false") == 0 and "refused 1 prompts" in capsys.readouterr().err
        assert ask(url, "prompt.rotate=false", "server.cache=false") == 0 and set(attempts.values()) == {2}
        refused.add("day")
        assert ask(url) == 1 and "Error code: 400" in capsys.readouterr().err


def test_a_lone_question_goes_by_both_names(ask, tmp_path):
    with server(lambda prompt, _: right_letter(prompt)) as (url, attempts):
        assert ask(url, r"prompt.template=Q: {question}\n{options}", "limit=1") == 0
    assert all(prompt.startswith("Q: On day") for prompt in attempts)
    assert not any("does not show" in note for note in only_run(tmp_path).record["data"]["notes"])


def test_a_job_that_fails_keeps_its_replies_and_never_stores_the_key(ask, tmp_path, capsys, monkeypatch):
    down = {"day 5"}
    with server(lambda p, _: 429 if any(day in p for day in down) else right_letter(p)) as (url, attempts):
        keys = url, "prompt.rotate=false", "server.retries=1", "server.concurrency=1"
        assert ask(*keys) == 1 and "Not for Bearer [key]" in only_run(tmp_path).record["error"]
        assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
        down.clear()
        assert ask(*keys) == 0 and sorted(attempts.values()) == [1] * 8 + [3]
        attempts.clear()
        monkeypatch.setenv("OPENAI_API_KEY", "another-key")
        assert ask(*keys, "server.max_tokens=2") == 1 and sum(attempts.values()) == 1
    assert KEY not in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "key", [f"server.url=http://me:{KEY}@127.0.0.1/v1", f"server.key_variable={KEY}", f"+server.api_key={KEY}"]
)
def test_a_key_that_is_typed_is_refused_before_anything_is_stored(ask, tmp_path, capsys, key):
    assert ask(*{line.split("=")[0]: line for line in ("server.url=http://127.0.0.1:9/v1", key)}.values()) == 2
    assert KEY not in "".join(capsys.readouterr()) and not (tmp_path / "runs").exists()


def test_classes_are_chosen_by_their_words_and_reported(imsl, ask, tmp_path):
    names = {"red": "Entailment.", "green": "It is neutral", "blue": "contradiction"}
    data = "data=texts", f"data.path={write(tmp_path / 'texts.csv', text_rows(9))}"
    with server(lambda prompt, _: names[re.search(r"was (\w+)", prompt)[1]]) as (url, _):
        assert ask(url, *data, "prompt.template={text} {text2} Which label?") == 0
    assert only_run(tmp_path).metrics == {"test/accuracy": 1, "test/macro_f1": 1, "test/unparsable_rate": 0}
    assert imsl("report", f"runs={tmp_path / 'runs'}") == 0


@pytest.mark.parametrize(
    ("reply", "place"),
    [
        *((text, 1) for text in ("B", "b.", "(B)", "**B**", "B. A dog barked.", "Answer: B", "The answer is **B**.")),
        *((text, 1) for text in ("A dog barked", "I think a dog barked.", "<think>A?</think>\nB", "Option B fits.")),
        *((text, 1) for text in ("B. Option A is unlikely because", "B is correct", "It's B.", "I think B")),
        *((text, 1) for text in (r"\boxed{B}", "<answer>B</answer>", "The best answer is b")),
        *((text, None) for text in ("Option A is implausible, so B.", "Not A.", "B. But the answer is C, really.")),
        *((text, 0) for text in ("A", "A) It rained", "The answer is A because it is wet.", "It rained, I think.")),
        *((text, None) for text in ("", "A or B", "A man came.", "D", "The answer is A man.", "<think>Answer: A")),
        *((text, None) for text in ("A. It rained.\nB. A dog barked.", "It is not that it rained.")),
    ],
)
def test_a_reply_is_read_only_where_it_gives_one_option(reply, place):
    assert read_reply(reply, ["It rained.", "A dog barked.", "He slept."], lettered=True) == place


@pytest.mark.parametrize(
    ("options", "places"),
    [
        (["no", "yes"], {"No, it does not.": 0, "Yes.": 1, "The answer is no.": 0, "yes or no": None, "No idea": None}),
        (["entailment", "non entailment"], {"This is non-entailment.": 1, "Entailment": 0, "not entailment": None}),
        (["1", "2", "15"], {"-1": None, "1.5": None, "The result is 2.5": None, "It is 2.": 1, "15": 2}),
    ],
)
def test_an_option_is_read_by_its_text(options, places):
    assert {reply: read_reply(reply, options, lettered=False) for reply in places} == places
