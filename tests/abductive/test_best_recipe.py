"""`recipe=best` is one command on any machine, and its settings are chosen on stories that need their observations."""

import pytest

from benchmarks import hard_stories
from imsl.abductive.art import read_art
from imsl.errors import InputError
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.experiments import Experiment
from tests.tables import write

DEBERTA = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"


def composer(gpu):
    return Composer(Invocation(), "train", lambda: gpu)


def config_of(*overrides, gpu=False):
    return composer(gpu).config(["recipe=best", *overrides])


def test_without_a_gpu_it_trains_on_every_real_story():
    config = config_of()
    assert (config["scale"], config["data"]["source"], config["backbone"]["name"]) == ("small", "real", DEBERTA)
    assert config["stories"]["max_stories"] is None
    assert config == config_of("scale=small") == config_of("scale=small", gpu=True)


def test_with_a_gpu_it_trains_all_the_weights_on_all_the_rows():
    config = config_of(gpu=True)
    assert (config["scale"], config["backbone"]["name"], config["tuning"]["method"]) == ("paper", DEBERTA, "full")
    assert (config["stories"]["max_stories"], config["stories"]["max_rows"]) == (None, None)


def test_what_is_typed_wins_over_it():
    assert config_of("backbone.name=mine")["backbone"]["name"] == "mine"
    demo, usual = config_of("scale=demo"), composer(gpu=False).config([])
    assert all(demo[section] == usual[section] for section in ("scale", "data", "backbone", "tuning"))


def test_an_experiment_takes_the_seeds_of_the_recipe_s_scale():
    jobs = Experiment.load("figure6").jobs(composer(gpu=False), ["recipe=best"])
    assert {(job.config["scale"], job.config["seed"]) for job in jobs} == {("small", seed) for seed in range(3)}


def test_it_trains(train):
    run = train("recipe=best", "trainer.max_steps=2")
    assert run.config["recipe"] == "best"
    assert run.predictions("dev")


@pytest.fixture
def art(tmp_path):
    """Stories of two rows each. In four of five, the hypothesis that says `happily` is the right one."""
    folder = tmp_path / "art"
    folder.mkdir()
    for split, numbers in (("train", range(300)), ("dev", range(300, 310))):
        rows, labels = [], []
        for number in numbers:
            for place in ("home", "away"):
                observations = {"obs1": f"Day {number} began.", "obs2": f"Day {number} ended."}
                hypotheses = {"hyp1": f"He went {place} happily.", "hyp2": f"He went {place} sadly."}
                rows.append({"story_id": str(number), **observations, **hypotheses})
                labels.append("1" if number % 5 else "2")
        write(folder / f"{split}.jsonl", rows)
        (folder / f"{split}-labels.lst").write_text("\n".join(labels))
    return folder


def test_the_shortcut_solves_half_of_the_hard_stories_and_none_is_trained_on(art, tmp_path):
    hard_stories.main(art, tmp_path / "hard", 12)

    copy = read_art(str(tmp_path / "hard"))
    assert list(copy.evaluation) == ["dev"]
    assert sorted(row.label for row in copy.splits["dev"]) == [0] * 6 + [1] * 6

    held_out = {row.texts for row in copy.splits["dev"]}
    assert len(held_out) == 12
    assert held_out <= {row.texts for row in read_art(str(art)).train} - {row.texts for row in copy.train}


def test_more_hard_stories_than_there_are_and_a_folder_that_exists_are_refused(art, tmp_path):
    with pytest.raises(InputError, match="too few held-out stories"):
        hard_stories.main(art, tmp_path / "hard", 50)
    with pytest.raises(InputError, match="exists already"):
        hard_stories.main(art, art, 12)
