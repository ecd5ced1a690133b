"""What earlier releases stored is brought up to date as it is read.

`jobs-0.1.0.json` has the stored config, the data's fingerprint and the saved weights of one run of each system, as that
release gave them. It is never regenerated.
"""

import json
import shutil
from pathlib import Path

import pytest

from imsl.config.targets import import_target
from imsl.data.migrations import RENAMED_TARGETS, first_name, migrate_config, migrate_record, present_name
from imsl.data.runs import find_runs, read_config, write_config
from imsl.systems.base import build_system
from tests.systems import job_of

HERE = Path(__file__).parent
FIRST_JOBS = json.loads((HERE / "jobs-0.1.0.json").read_text())
STORED_TARGETS = list(json.loads((HERE / "code-0.2.0.json").read_text()))


@pytest.mark.parametrize("stored", STORED_TARGETS)
def test_each_stored_target_is_found_and_counts_under_its_stored_name(stored):
    target = present_name(stored)
    assert callable(import_target(target))
    assert first_name(target, is_choice=stored.startswith("imsl.")) == stored


def test_every_renamed_target_was_once_stored():
    for old in RENAMED_TARGETS:
        assert any(stored.startswith(old) for stored in STORED_TARGETS), old


@pytest.mark.parametrize("job", FIRST_JOBS.values(), ids=FIRST_JOBS)
def test_a_config_of_the_first_release_keeps_its_id_its_data_and_its_weights(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(HERE / "format-1/backbone", "backbone")
    write_config(stopped := Path(f"runs/stopped-{job['id']}"), job["config"] | {"output": "runs"})

    checked = job_of(config=read_config(stopped))
    assert checked.find_folder() == stopped
    assert checked.facts["data"]["fingerprint"] == job["data"]
    if job["weights"]:
        module = build_system(checked.config).create_module()
        assert set(job["weights"].split()) <= set(module.state_dict())


def test_migrating_twice_changes_nothing_more():
    for job in FIRST_JOBS.values():
        once = migrate_config(job["config"])
        assert migrate_config(once) == once


def test_a_record_of_the_first_release_gets_its_folder_and_its_fields():
    (run,) = find_runs(HERE / "format-1/pairs")
    assert run.record["folder"] == run.path.name
    assert run.record["data"]["fields"] == ["premise", "hypothesis"]


@pytest.mark.parametrize(
    ("data", "stored", "shown"),
    [
        ("impli", "impli (paper protocol)", "IMPLI (paper protocol)"),
        ("magpie", "magpie", "MAGPIE"),
        ("pairs", "impli", "impli"),
    ],
)
def test_a_public_corpus_in_a_stored_run_gets_its_proper_name(data, stored, shown):
    record = migrate_record({"data": {"label": stored}}, {"data": {"name": data}})
    assert record["data"]["label"] == shown
