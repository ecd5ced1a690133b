"""Every block of the README and the guides runs, unless it says that it needs a GPU or a service."""

import csv
import shutil
from pathlib import Path

import pytest

from imsl.data.runs import find_runs
from tests.compare.logs import choice_lines, write_log
from tests.manual.pages import GUIDES, REFERENCE, ROOT, blocks_of

HAVE_TESTS_OF_THEIR_OWN = ("tutorial", "build-on-it", "reproduce-the-papers")
RECORDS_OF_MEASUREMENTS = ("results", "performance", "statistics")  # whose commands take hours
PAGES = [*GUIDES, *(page for page in REFERENCE if page.stem not in RECORDS_OF_MEASUREMENTS)]
BLOCKS = [block for page in PAGES for block in blocks_of(page)]


def has_something_to_run(page):
    return any(block.language in ("bash", "python") and not block.is_marked for block in blocks_of(page))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.stem not in HAVE_TESTS_OF_THEIR_OWN and has_something_to_run(page)],
    ids=lambda page: page.stem,
)
def test_a_page_can_be_followed(reader, page):
    # What the marked commands of lm_eval would have written.
    write_log(Path("harness-logs"), "gpt2", choice_lines(30))
    write_log(Path("harness-logs"), "distilgpt2", choice_lines(20))
    reader.follow(page)


def test_the_papers_are_reproduced_with_nine_different_models_in_the_sweep(reader):
    reader.follow(ROOT / "docs/reproduce-the-papers.md")
    assert Path("runs/reports/table3/index.html").is_file() and Path("runs/reports/context/index.html").is_file()

    scores = {}
    for run in find_runs("runs"):
        loss, head = run.config.get("loss") or {}, run.config.get("head") or {}
        if "gamma" in loss and head["name"] == "bilstm" and run.config["seed"] == 0:
            scores[loss["gamma"], loss["alpha"]] = tuple(run.predictions("dev")[0].scores)
    assert len(scores) == len(set(scores.values())) == 9


def test_the_keys_of_the_marked_commands_exist(imsl):
    commands = [words for block in BLOCKS if block.is_marked for words in block.commands]
    ours = [words[1:] for words in commands if words[0] == "imsl" and words[1] in ("train", "probe")]
    assert ours and [words for words in ours if imsl(*words, "--cfg", "job") != 0] == []


def test_each_sample_of_a_file_is_read(imsl, tmp_path):
    samples = [block.code for block in BLOCKS if block.language == "csv"]
    assert samples
    for number, sample in enumerate(samples):
        file = tmp_path / f"{number}.csv"
        file.write_text(sample)
        columns = next(csv.reader(sample.splitlines()))
        if "prediction" in columns:
            shutil.copy(file, tmp_path / "other.csv")
            assert imsl("compare", file, tmp_path / "other.csv", f"output={tmp_path / 'comparison'}") == 0
        else:
            assert imsl("preview", "data=choices" if "A" in columns else "data=texts", f"data.path={file}") == 0


def test_the_guides_can_be_read_in_an_hour():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in GUIDES if page.stem != "README") <= 14_000


def test_the_example_files_replace_none_of_a_reader_s_own(reader):
    Path("questions.csv").write_text("mine")
    assert "Kept your questions.csv" in reader.type(["python", "docs/make_examples.py"])
    assert Path("questions.csv").read_text() == "mine"
