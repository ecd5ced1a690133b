"""Which training stories a job gets, and which are held out."""

import pytest

from imsl.abductive.art import read_art
from imsl.abductive.user_stories import read_stories
from imsl.errors import InputError
from imsl.jobs.compose import Composer, Invocation
from tests.systems import job_of, system_of
from tests.tables import story_rows


def rows_of(task):
    return {(row.texts[0], row.candidates) for row in task.data.training_rows}


def test_the_limits_keep_the_same_rows_for_every_seed_and_system(quick):
    limits = "stories.max_stories=20", "stories.max_rows=1"
    first, *others = (system_of(quick(*limits, job)) for job in ("seed=0", "seed=1", "system=roberta"))
    assert len(rows_of(first)) == len(first.data.training) == 20 and all(rows_of(t) == rows_of(first) for t in others)
    assert "limited to 20 of 211 rows" in " ".join(first.stand_ins())
    assert rows_of(first) < rows_of(system_of(quick("stories.max_stories=30")))
    halves = [rows_of(system_of(quick(*limits, "data.fraction=0.5", f"seed={seed}"))) for seed in (0, 1)]
    assert halves[0] != halves[1] and all(len(half) == 10 and half < rows_of(first) for half in halves)


def test_held_out_stories_are_whole_and_never_trained_on():
    whole, held = read_art(source="demo"), read_art(source="demo", validation_share=0.2)
    validation = {row.texts[0] for row in held.evaluation["validation"]}
    assert len(validation) == 20 and not validation & {row.texts[0] for row in held.train}
    assert len(held.train) + len(held.evaluation["validation"]) == len(whole.train)
    assert len({row.id for row in held.evaluation["validation"]}) == len(held.evaluation["validation"])
    assert held.evaluation["dev"] == whole.evaluation["dev"]
    other = read_art(source="demo", validation_share=0.2, split_seed=1)
    assert validation != {row.texts[0] for row in other.evaluation["validation"]}


def test_the_held_out_stories_choose_the_checkpoint_and_dev_does_not(train):
    run = train("data.validation_share=0.2", "checkpoint.select=best", "trainer.max_epochs=2", "evaluate=[dev]")
    header, *lines = (run.path / "logs/attempt-1/metrics.csv").read_text().splitlines()
    columns = dict(zip(header.split(","), zip(*(line.split(",") for line in lines), strict=True), strict=True))
    *epochs, final = map(float, filter(None, columns["validation/accuracy"]))
    assert len(epochs) == 2 and final == max(epochs) == run.metrics["validation/accuracy"]
    assert len(list(filter(None, columns["dev/accuracy"]))) == 1


@pytest.mark.parametrize(
    "override", ["stories.max_stories=0", "stories.max_rows=1.5", "data.validation_share=0.9", "tuning.layers=0"]
)
def test_a_value_out_of_range_is_named(quick, override):
    with pytest.raises(InputError, match=f"{override} is out of range"):
        job_of(quick(override))


def test_a_knowledge_file_covers_more_than_the_stories_that_a_scale_trains_on():
    configs = (Composer(Invocation(), name, lambda: False).config(["scale=small"]) for name in ("train", "knowledge"))
    assert [config["stories"]["max_stories"] is None for config in configs] == [False, True]


def test_giving_a_pack_s_tokens_takes_the_place_of_the_recipe_s_step_size(quick):
    assert system_of(quick()).config.batch.size == 4
    batch = system_of(quick("batch.tokens=700")).config.batch
    assert (batch.size, batch.tokens) == (None, 700)


def test_a_user_s_stories_get_a_validation_split_that_leaves_dev_and_test_alone():
    whole, held = read_stories(story_rows(40)), read_stories(story_rows(40), validation_share=0.25)
    validation = {row.texts[0] for row in held.evaluation["validation"]}
    assert len(validation) == 7 and validation | {row.texts[0] for row in held.train} == {
        row.texts[0] for row in whole.train
    }
    assert all(held.evaluation[name] == rows for name, rows in whole.evaluation.items())
