"""Which of a corpus's notes a job keeps."""

import pytest

from imsl.config.schema import JobConfig
from imsl.jobs.compose import Composer, Invocation
from imsl.systems.base import build_system
from tests.tables import write


def notes_of(*overrides):
    config = Composer(Invocation(), "train", has_gpu=lambda: False).config(list(overrides))
    return " ".join(build_system(JobConfig.of(config)).notes())


@pytest.mark.parametrize(
    ("job", "meets_training_rows"),
    [
        (["system=bart"], True),
        (["system=bart", "trainer.max_epochs=0"], False),
        (["system=likelihood"], False),
        (["system=likelihood", "prompt.examples=2"], True),
    ],
)
def test_notes_on_training_rows_are_for_a_model_that_meets_them(tiny_model, job, meets_training_rows):
    model = f"backbone.name={tiny_model('bart')}" if "system=bart" in job else f"model={tiny_model('llama')}"
    notes = notes_of(*job, model, "data=impli", "scale=demo", "data.protocol=paper")
    assert ("silver" in notes) == meets_training_rows
    assert "gold pairs" in notes


def test_rows_that_share_a_text_with_train_are_noted_in_plain_words(tmp_path):
    for split, questions in {"train": range(40), "test": range(38, 48)}.items():
        rows = [{"context": f"passage {n}", "candidate1": split, "candidate2": "no", "label": "A"} for n in questions]
        write(tmp_path / f"{split}.csv", rows)
    notes = notes_of("system=majority", "data=choices", f"data.path={tmp_path}")
    assert "2 of 10 test rows belong together with a training row" in notes
