import json
from dataclasses import replace

import pytest
import wandb
from wandb_workspaces.workspaces import _api

from imsl.errors import InputError
from imsl.report.dashboard import build_workspace, save_workspace
from imsl.report.publish import publish
from imsl.report.summary_run import log_summary
from tests.report.examples import EXHIBIT
from tests.tables import story_rows, write


@pytest.fixture(autouse=True)
def private_wandb(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("WANDB_SILENT", "true")
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / name))
    wandb.teardown()
    yield
    wandb.teardown()


def test_one_offline_run_holds_the_tables_and_the_figures(tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY")
    output = publish([EXHIBIT], tmp_path / "report", "A report").parent
    log_summary([EXHIBIT], output, project="imsl", entity=None, group="a-sweep", name="its-summary", mode="offline")
    [run] = output.glob("wandb/offline-run-*")
    [log] = run.glob("*.wandb")
    assert all(word in log.read_bytes() for word in (b"a-sweep", b"its-summary", b"tables/sample-verdicts"))
    [file] = run.glob("files/media/table/tables/sample_*.json")
    table = json.loads(file.read_text())
    assert dict(zip(table["columns"], table["data"][0], strict=True))["Accuracy, measured"] == 81.234
    [image] = run.glob("files/media/images/figures/sample_*.png")
    assert image.read_bytes() == (output / "figures/sample.png").read_bytes()


@pytest.mark.parametrize("is_asked", [False, True])
def test_a_table_that_quotes_the_data_is_logged_only_on_request(tmp_path, is_asked):
    exhibit = replace(EXHIBIT, tables=(replace(EXHIBIT.tables[0], quotes_data=True),), figures=(), verdicts=())
    output = publish([exhibit], tmp_path / "report", "A report").parent
    log_summary([exhibit], output, project="imsl", group=None, name="summary", mode="offline", upload_texts=is_asked)
    assert len(list(output.glob("wandb/offline-run-*/files/media/table/tables/*"))) == is_asked


def test_the_page_with_a_user_s_texts_is_logged_only_on_request(imsl, quick, tmp_path):
    stories = write(tmp_path / "mine.csv", story_rows(40))
    job = quick("system=majority", f"data.path={stories}", "data=stories", "logger=wandb", "logger.mode=offline")
    (tmp_path / "grid.yaml").write_text("{title: Mine, seeds: {}, grids: [overrides: []]}")
    command = "reproduce", f"experiment={tmp_path / 'grid.yaml'}", *job, f"output={tmp_path / 'runs'}"

    assert imsl(*command) == 0
    logged = [file for file in tmp_path.glob("runs/**/offline-run-*/**/*") if file.is_file()]
    assert not any(file.suffix == ".html" or b"good boy" in file.read_bytes() for file in logged)
    assert any(file.name.endswith(".table.json") for file in logged)

    assert imsl(*command, "logger.upload_texts=true") == 0
    assert len(list(tmp_path.glob("runs/**/offline-run-*/files/media/html/page_*.html"))) == 1


def test_saving_sends_the_view_and_returns_its_address(monkeypatch):
    sent = []

    def server(view):
        sent.append(view)
        return {"upsertView": {"view": {"name": "nw-abc-v", "id": "1"}}}

    monkeypatch.setattr(_api, "upsert_view2", server)
    monkeypatch.setattr(_api, "app_url", lambda: "http://127.0.0.1:9")
    workspace = build_workspace({"One": []}, project="imsl", entity="team")
    assert save_workspace(workspace) == "http://127.0.0.1:9/team/imsl?nw=abc"
    assert [section.name for section in sent[0].spec.section.panel_bank_config.sections] == ["One"]


def test_without_a_key_nothing_is_asked_or_sent(tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY")
    monkeypatch.setenv("NETRC", str(tmp_path / "none"))
    with pytest.raises(InputError, match="needs a W&B key"):
        save_workspace(build_workspace({}, project="imsl"))
    with pytest.raises(InputError, match="needs a W&B key"):
        log_summary([], tmp_path, project="imsl", entity=None, group=None, name="summary", mode="online")


def test_a_refusal_says_what_to_do(monkeypatch):
    def server(view):
        raise wandb.errors.AuthenticationError("no key")

    monkeypatch.setattr(_api, "upsert_view2", server)
    with pytest.raises(InputError, match="wandb login"):
        save_workspace(build_workspace({}, project="imsl", entity="team"))
