import hashlib
import json
import random
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler

import datasets
import pytest

from context_probe.stages import sources
from imsl.abductive import art
from imsl.data import downloads
from imsl.data.downloads import RemoteFile, fetch
from imsl.data.files import file_digest
from imsl.errors import InputError
from imsl.jobs.compose import Composer, Invocation
from tests.art_files import ROWS, no_second_source, write_archive, write_art
from tests.servers import closed_port, running, serving

CONTENT = random.Random(0).randbytes(200_000)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("IMSL_DATA", raising=False)
    monkeypatch.setattr(downloads, "BACKOFF_SECONDS", 0)


@contextmanager
def unreliable(*answers):
    """Each answer is a status, `cut` for half of what is left, or `whole` for a server that ignores ranges."""
    script, starts = list(answers), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = script.pop(0) if script else "rest"
            starts.append(int(self.headers.get("Range", "bytes=0-")[6:-1]))
            body = b"" if isinstance(answer, int) else CONTENT[0 if answer == "whole" else starts[-1] :]
            self.send_response(answer if isinstance(answer, int) else 206 if len(body) < len(CONTENT) else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if answer == "cut" else body)

    with running(Handler) as address:
        yield RemoteFile("file", f"{address}/file", hashlib.sha256(CONTENT).hexdigest()), starts


@pytest.mark.parametrize("answers", [(429, 503), ("cut", "cut"), ("cut", 500, "whole")])
def test_a_download_retries_and_resumes(answers):
    with unreliable(*answers) as (remote, starts):
        assert fetch("corpus", remote).read_bytes() == CONTENT
    assert (starts[-1] > 0) == ("cut" in answers)


def test_the_next_command_goes_on_from_the_part_that_was_kept():
    with unreliable("cut", 404) as (remote, starts):
        with pytest.raises(InputError, match="HTTP 404"):
            fetch("corpus", remote)
        assert not remote.place("corpus").exists()
        assert fetch("corpus", remote).read_bytes() == CONTENT and starts[-1] > 50_000


@pytest.mark.parametrize("source", ["archive", "hub"])
def test_a_second_source_of_art_names_what_it_lacks_and_stays_in_use(tmp_path, monkeypatch, source):
    whole = art.read_art(str(archive := write_archive(tmp_path)))
    no_second_source(monkeypatch)
    for file in (tmp_path / "files").glob("test*"):
        file.unlink()
    partial = tmp_path / shutil.make_archive(tmp_path / "train-dev", "zip", tmp_path / "files")
    names = {"observation_1": "obs1", "observation_2": "obs2", "hypothesis_1": "hyp1", "hypothesis_2": "hyp2"}
    rows = datasets.Dataset.from_list([{new: row[old] for new, old in names.items()} | {"label": x} for row, x in ROWS])
    with serving(tmp_path) as address:
        remote = replace(art.ARCHIVE, url=f"{address}/anli.zip", sha256=file_digest(archive))
        monkeypatch.setattr(art, "ARCHIVE", replace(remote, url=f"http://127.0.0.1:{closed_port()}/anli.zip"))
        if source == "archive":
            second = replace(art.TRAIN_DEV_ARCHIVE, url=f"{address}/{partial.name}", sha256=file_digest(partial))
            monkeypatch.setattr(art, "TRAIN_DEV_ARCHIVE", second)
        else:
            monkeypatch.setattr(art, "from_the_hub", lambda _: datasets.DatasetDict(train=rows, validation=rows))
        found = art.read_art()
        monkeypatch.setattr(art, "ARCHIVE", remote)
        assert art.read_art() == found
    assert "lacks the test split" in found.notes[0] and list(found.evaluation) == ["dev"]
    assert found.fingerprint != whole.fingerprint and found.name != "ART"
    assert [row.label for row in found.train] == [row.label for row in whole.train]


def test_an_unzipped_archive_of_art_is_read(tmp_path):
    (tmp_path / "art").mkdir()
    inner = write_art(tmp_path / "art/anli")
    assert art.read_art(str(tmp_path / "art")).fingerprint == art.read_art(str(inner)).fingerprint


def test_the_real_graph_is_fetched_at_paper_scale_and_checked_by_its_git_id(tmp_path, monkeypatch):
    record = {"idiomatic_event": "PersonX hits the hay", "relation_type": "xAttr", "annotation": "tired"}
    (file := tmp_path / "graph.jsonl").write_text(f"{json.dumps(record)}\n{json.dumps(record | {'annotation': ''})}\n")
    blob = subprocess.check_output(["git", "hash-object", file], text=True).strip()
    config = Composer(Invocation(), "train", lambda: False).config(["system=bart_iekg", "scale=paper"])
    graph = config["injection"]["data"]["graph"]
    with serving(tmp_path) as address:
        monkeypatch.setattr(sources, "IEKG", replace(sources.IEKG, url=f"{address}/graph.jsonl"))
        with pytest.raises(InputError, match=r"(?s)checksum is wrong.*graph=stand_in"):
            sources.read_graph(graph=graph)
        monkeypatch.setattr(sources, "IEKG", replace(sources.IEKG, git_blob=blob))
        assert sources.read_graph(graph=graph) == sources.Graph((tuple(record.values()),), "real", False, empty=1)
