"""Jobs of a model behind a server, which here is a mock on loopback."""

import re
import threading

import pytest
import yaml

from imsl.data.runs import find_runs
from tests.chat_server import Response, chat_server, completion, error
from tests.tables import write
from tests.user_files import choice_rows, text_rows

KEY, ROWS = "sk-a-made-up-key-1234", choice_rows(9)
REQUESTS = sum(len(row["choices"]) for row in ROWS)


def right_letter(request):
    colour = re.search(r"was (\w+)", request.prompt)[1]
    return re.search(rf"(\w)\. It is {colour}", request.prompt)[1]


@pytest.fixture
def ask(imsl, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("imsl.prompting.connection.FIRST_WAIT", 0)
    path = write(tmp_path / "rows.jsonl", ROWS)

    def run(server, *keys):
        data = [] if "data=texts" in keys else ["data=choices", f"data.path={path}"]
        usual = "system=server", "model=any", "data.split=false", "logger=csv", f"output={tmp_path / 'runs'}"
        return imsl("train", *usual, f"server.url={server.url}", *data, *keys)

    return run


def only_run(tmp_path):
    (run,) = find_runs(tmp_path / "runs")
    return run


def test_requests_are_counted_first_sent_side_by_side_and_cached(ask, tmp_path, capsys):
    first, pair = iter([False]), threading.Barrier(2)

    def answer(request):
        if next(first, True):
            pair.wait(10)  # it passes only if two requests are open at once
        return right_letter(request)

    with chat_server(answer) as server:
        assert ask(server, "dry_run=true") == 0 and not server.requests
        assert f"needs {REQUESTS} requests" in capsys.readouterr().out
        assert ask(server) == ask(server, "rerun=true") == 0
    assert list(server.attempts.values()) == [1] * REQUESTS and f"{REQUESTS} are cached" in capsys.readouterr().out
    metrics = only_run(tmp_path).metrics
    assert metrics["test/accuracy"] == 1 and metrics["test/flip_rate"] == 0
    assert metrics["test/place_bias"] == pytest.approx(0)


def test_a_model_that_always_says_a_has_all_its_bias_on_the_first_place(ask, tmp_path):
    with chat_server(lambda _: "A") as server:
        assert ask(server, "limit=4") == 0
    run = only_run(tmp_path)
    assert len(run.predictions("test")) == 4
    assert len(server.requests) == sum(len(p.scores) for p in run.predictions("test"))
    assert run.metrics["test/place_1_rate"] == run.metrics["test/flip_rate"] == 1
    assert run.metrics["test/place_bias"] == pytest.approx(1 - 4 / len(server.requests))


def test_a_perfect_reasoning_model_behind_a_shaky_gateway_is_perfect_by_default(ask, tmp_path):
    def answer(request):
        if "max_tokens" in request.body or "temperature" in request.body:
            return error(400, "This model takes neither max_tokens nor a temperature.")
        if request.attempt == 1:
            return Response(200, {"error": {"code": 502, "message": "The provider is down."}})
        return f"Let me go through them.\n\nA. This may be it.\nB. Or this.\n\nAnswer: {right_letter(request)}"

    with chat_server(answer) as server:
        assert ask(server) == 0
    metrics = only_run(tmp_path).metrics
    assert metrics["test/accuracy"] == 1
    assert metrics["test/unparsable_rate"] == metrics["test/flip_rate"] == 0
    assert metrics["test/place_bias"] == pytest.approx(0)


def test_unreadable_replies_are_marked_and_are_no_position_bias(ask, tmp_path, capsys):
    def answer(request):
        letter = right_letter(request)
        if "day 1" in request.prompt:
            return "Who can say?"
        if "day 3" in request.prompt and letter == "AB"[ROWS[3]["label"]]:  # in the file's order
            return completion("Let me see.\n\nA. This", finish_reason="length")
        if "day 5" in request.prompt and letter != "ABCD"[ROWS[5]["label"]]:  # in all other orders
            return "Hard to tell."
        return letter

    with chat_server(answer) as server:
        assert ask(server) == 0
    run = only_run(tmp_path)
    details = [prediction.details for prediction in run.predictions("test")]
    assert {row: own["unreadable"] for row, own in enumerate(details) if "unreadable" in own} == {1: True, 3: True}
    assert [row for row, own in enumerate(details) if own.get("reply_cut_off")] == [3]
    assert run.metrics["test/accuracy"] == pytest.approx(7 / 9)
    assert run.metrics["test/unparsable_rate"] == pytest.approx(2 / 9)
    assert run.metrics["test/flip_rate"] == 0 and run.metrics["test/place_bias"] == pytest.approx(0)
    assert "2 of 9 replies give no one option" in capsys.readouterr().err


def test_a_lone_question_goes_by_both_names(ask, tmp_path):
    with chat_server(right_letter) as server:
        assert ask(server, r"prompt.template=Q: {question}\n{options}", "limit=1") == 0
    assert all(prompt.startswith("Q: On day") for prompt in server.attempts)
    assert not any("does not show" in note for note in only_run(tmp_path).record["data"]["notes"])


def test_a_job_that_fails_has_no_score_keeps_its_replies_and_never_stores_the_key(ask, tmp_path, capsys):
    down = {"day 5"}

    def answer(request):
        if any(day in request.prompt for day in down):
            return error(200, f"Not for {request.headers['Authorization']}.")
        return right_letter(request)

    keys = "prompt.rotate=false", "server.retries=1", "server.concurrency=1", "server.key_variable=OPENAI_API_KEY"
    with chat_server(answer) as server:
        assert ask(server, *keys) == 1
        failed = only_run(tmp_path)
        assert "Not for Bearer [key]" in failed.record["error"] and not (failed.path / "metrics.json").exists()
        assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
        down.clear()
        assert ask(server, *keys) == 0
    assert sorted(server.attempts.values()) == [1] * 8 + [3]
    assert only_run(tmp_path).metrics["test/accuracy"] == 1
    assert KEY not in "".join(capsys.readouterr())


def test_openais_key_goes_only_to_the_server_that_it_was_typed_for(imsl, ask, tmp_path):
    def keys_sent_to(server):
        sent = {request.headers["Authorization"] for request in server.requests}
        server.requests.clear()
        return sent

    def repeat(folder, *keys):
        assert imsl("train", "--config-path", folder, "--config-name", "config", "rerun=true", *keys) == 0

    with chat_server(right_letter) as server, chat_server(right_letter) as other:
        assert ask(server, "limit=1", "server.cache=false") == 0
        assert keys_sent_to(server) == {None}

        # As release 0.2.0 stored it: with the variable's name, which the user never typed.
        folder = only_run(tmp_path).path
        config = yaml.safe_load((folder / "config.yaml").read_text())
        del config["server"]["key_url"]
        config["server"] |= {"key_variable": "OPENAI_API_KEY", "max_tokens": 16, "temperature": 0.0}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        repeat(tmp_path, f"output={tmp_path / 'untyped'}")
        assert keys_sent_to(server) == {None}

        repeat(tmp_path, f"output={tmp_path / 'typed'}", "server.key_variable=OPENAI_API_KEY")
        assert keys_sent_to(server) == {f"Bearer {KEY}"}
        (typed,) = find_runs(tmp_path / "typed")
        repeat(typed.path)
        assert keys_sent_to(server) == {f"Bearer {KEY}"}
        repeat(typed.path, f"server.url={other.url}")
        assert keys_sent_to(other) == {None}


@pytest.mark.parametrize(
    "key", [f"server.url=http://me:{KEY}@127.0.0.1/v1", f"server.key_variable={KEY}", f"+server.api_key={KEY}"]
)
def test_a_key_that_is_typed_is_refused_before_anything_is_stored(imsl, tmp_path, capsys, key):
    usual = "system=server", "model=any", "data=art", "scale=demo", "logger=csv", f"output={tmp_path / 'runs'}"
    with chat_server(right_letter) as server:
        url = [] if key.startswith("server.url") else [f"server.url={server.url}"]
        assert imsl("train", *usual, *url, key) == 2
    assert KEY not in "".join(capsys.readouterr()) and not (tmp_path / "runs").exists()


def test_classes_are_chosen_by_their_words_and_reported(imsl, ask, tmp_path):
    names = {"red": "Entailment.", "green": "It is neutral", "blue": "contradiction"}
    data = "data=texts", f"data.path={write(tmp_path / 'texts.csv', text_rows(9))}"
    with chat_server(lambda request: names[re.search(r"was (\w+)", request.prompt)[1]]) as server:
        assert ask(server, *data, "prompt.template={text} {text2} Which label?") == 0
    assert only_run(tmp_path).metrics == {"test/accuracy": 1, "test/macro_f1": 1, "test/unparsable_rate": 0}
    assert imsl("report", f"runs={tmp_path / 'runs'}") == 0
