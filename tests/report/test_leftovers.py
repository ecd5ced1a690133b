"""A report's folder holds only that report, and the user's own files."""

import shutil
from dataclasses import replace

import pytest

from imsl.data.files import write_text
from imsl.data.outputs import remember
from imsl.errors import InputError
from imsl.report.publish import write_report
from tests.report.examples import EXHIBIT
from tests.tables import write
from tests.user_files import text_rows

PLAIN = replace(EXHIBIT, name="plain", figures=(), verdicts=())
PLAIN_FILES = {"index.html", "report.md", "tables/plain.md", "tables/plain.tex", "tables/plain.csv"}
USERS_FILES = {"notes.md", "differences.csv", "tables/mine.tex", "figures/mine.png", ".draft-of-my-paper.md"}


def names_in(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("is_moved", [False, True])
def test_an_earlier_report_s_files_go_and_the_user_s_stay(tmp_path, is_moved):
    folder = write_report([EXHIBIT], tmp_path / "report", "First").parent
    earlier = {(folder / name).read_bytes() for name in names_in(folder)}
    for name in USERS_FILES:
        write_text(folder / name, "mine")
    shutil.copy(folder / "tables/sample.tex", folder / "tables/submitted.tex")
    if is_moved:
        folder = folder.rename(tmp_path / "moved")

    write_report([PLAIN], folder, "Second")

    backups = {name for name in names_in(folder) if name.startswith(".replaced/")}
    assert names_in(folder) - backups == PLAIN_FILES | USERS_FILES | {"tables/submitted.tex"}
    assert {(folder / name).read_bytes() for name in backups} == (earlier if is_moved else set())


@pytest.mark.parametrize("is_moved", [False, True])
def test_tables_that_the_latest_page_does_not_name_go_too(tmp_path, monkeypatch, is_moved):
    """Release 0.2.0 left the tables of all its reports in the folder."""
    folder = tmp_path / "report"
    with monkeypatch.context() as patch:
        patch.setattr("imsl.report.publish.discard", lambda files: None, raising=False)
        for name in ("first", "second"):
            write_report([replace(PLAIN, name=name)], folder, "A report")
    if is_moved:
        folder = folder.rename(tmp_path / "moved")
    write_report([PLAIN], folder, "A report")
    assert {file.stem for file in folder.glob("tables/*")} == {"plain"}


def test_an_edited_table_of_an_earlier_report_stops_the_command(tmp_path):
    write_report([replace(PLAIN, name="first")], tmp_path, "A report")
    write_text(tmp_path / "tables/first.tex", "my version")
    before = names_in(tmp_path)
    with pytest.raises(InputError, match=r"first\.tex has been changed"):
        write_report([PLAIN], tmp_path, "A report")
    assert names_in(tmp_path) == before


def test_what_other_verbs_wrote_into_the_folder_stays(tmp_path):
    scored = {"diagnosis.csv", "tables/scored.csv", "dashboard.json"}
    for name in scored:
        write_text(tmp_path / name, "written by another verb")
        remember([tmp_path / name])
    write_report([replace(PLAIN, name="first")], tmp_path, "A report")
    write_report([PLAIN], tmp_path, "A report")
    assert names_in(tmp_path) == PLAIN_FILES | scored


def test_an_audit_s_files_go_with_its_page(imsl, tmp_path):
    rows, folder = write(tmp_path / "rows.jsonl", text_rows(30)), tmp_path / "report"
    assert imsl("audit", "data=texts", f"data.path={rows}", f"output={folder}") == 0
    assert {"audit.json", "rows.csv"} <= names_in(folder)
    write_report([PLAIN], folder, "A report")
    assert names_in(folder) == PLAIN_FILES


@pytest.mark.parametrize(
    ("exhibit", "table", "file"),
    [("comparison", "", "differences.csv"), ("diagnosis-2-texts", "accuracy", "diagnosis-2-texts.csv")],
)
def test_the_examples_of_a_comparison_or_a_diagnosis_go_with_its_page(tmp_path, exhibit, table, file):
    write_report([replace(PLAIN, name=exhibit, tables=(replace(PLAIN.tables[0], name=table),))], tmp_path, "First")
    write_text(tmp_path / file, "id,label")
    remember([tmp_path / file])
    write_report([PLAIN], tmp_path, "Second")
    assert names_in(tmp_path) == PLAIN_FILES
