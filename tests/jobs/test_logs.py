"""What a command prints and names: progress without a terminal, the time that is left, and a user's own work."""

import itertools
import re
from types import SimpleNamespace

import pytest

from imsl.cli.summary import show
from imsl.data.runs import folder_name
from imsl.jobs.checks import check
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.job import JobResult
from imsl.jobs.remaining import seconds_left, work_by_job
from imsl.report.variants import settings
from tests.tables import story_rows, write


def test_without_a_terminal_progress_is_a_few_plain_lines(train, tiny_model, capsys, monkeypatch):
    tiny_model()
    capsys.readouterr()  # transformers draws a bar as it saves that model
    clock = itertools.count(step=60)
    monkeypatch.setattr("imsl.training.progress.time", SimpleNamespace(monotonic=lambda: next(clock)))
    train("trainer.enable_progress_bar=true")
    printed = "".join(capsys.readouterr())
    assert "\r" not in printed and "it/s" not in printed
    lines = re.findall("^Training: .*", printed, re.MULTILINE)
    assert len(lines) == 8 and re.fullmatch(r"Training: 3 of 25 steps, loss=[\d.]+, about 0:22:00 left\.", lines[0])


def test_without_a_terminal_a_long_name_of_a_job_stays_on_one_line(capsys):
    names = [f"data.path={letter * 300}" for letter in "ab"]
    show([JobResult(name, "to do") for name in names])
    printed = capsys.readouterr().out
    assert all(name in printed for name in names)


@pytest.mark.parametrize(
    ("works", "durations", "left"),
    [
        ([1, 10, 10], {0: 5}, 100),  # a small model first
        ([1, 10, 1, 20], {0: 4, 1: 13}, 27),  # three seconds to start, and one for each unit
        ([0, 0, 0], {0: 2, 1: 4}, 3),  # no job has a model
        ([1, 2, 9], {0: 8, 1: 4}, 6),  # the first job filled a cache
    ],
)
def test_the_time_that_is_left_follows_the_work(works, durations, left):
    finished = [(works[index], seconds) for index, seconds in durations.items()]
    assert seconds_left(finished, works[len(finished) :]) == pytest.approx(left)


def test_more_epochs_are_more_work_and_a_shared_partial_model_counts_once(quick, tmp_path):
    composer = Composer(Invocation(), "train", lambda: False)

    def job(*overrides):
        return check(composer.job(quick("data=snli_revised", f"output={tmp_path}", *overrides)))

    none, one, two = (job(f"trainer.max_epochs={epochs}").work for epochs in range(3))
    assert 0 < none < one and two - one == pytest.approx(one - none)
    repaired = [job("repair=experts", f"seed={seed}") for seed in (0, 1)]
    first, second = work_by_job(repaired)
    assert first - second == pytest.approx(sum(fold.work for fold in repaired[0].partials)) and first > second


def test_a_long_name_keeps_its_seed_and_its_last_keys():
    name = ",".join([*(f"section.key{number}=value" for number in range(6)), "seed=42", "a.b=c" * 9, "loss.gamma=3"])
    assert re.fullmatch(r"section\.key0-value.{40,60}loss\.gamma-3_seed-42-abc", folder_name(name, "abc"))
    assert folder_name("seed=1,loss.gamma=3", "abc") == "seed-1_loss.gamma-3-abc"


def test_a_user_s_file_and_model_are_neither_a_demo_nor_a_stand_in(train, tmp_path, capsys):
    run = train("data=stories", f"data.path={write(tmp_path / 'mine.csv', story_rows(40))}", "tuning.method=top")
    printed, (setting,) = capsys.readouterr().out, settings([run])
    assert run.record["stand_ins"] == [] and "top layers are tuned" in printed
    assert not re.search("stands in|scale=demo \\|", printed) and "demo" not in setting.describe([], ["mine.csv"])
