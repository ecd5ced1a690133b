"""By default an input is cut only to the model's own limit, and a candidate is never cut away."""

import pytest

from imsl.data.runs import find_runs
from imsl.models.batch import TEXT
from imsl.systems.encoding.blanks import with_blank_filled
from imsl.systems.encoding.candidates import CandidateEncoder
from tests import known_truth
from tests.diagnosis.test_diagnose import PHRASE, answers_in, next_command
from tests.systems import system_of
from tests.tables import story_rows, write
from tests.tiny import tokenizer
from tests.user_files import choice_rows, text_rows

FILLER = "the " * 280
LONG_ROWS = {
    "texts": [row | {"premise": FILLER + row["premise"]} for row in text_rows(12)],
    "pairs": [{"premise": f"{FILLER} [[day {n}]]", "hypothesis": f"[[{n}]]", "label": n % 2} for n in range(20)],
    "choices": [row | {"context": FILLER + row["context"]} for row in choice_rows(12)],
    "stories": [row | {"obs1": FILLER + row["obs1"]} for row in story_rows(12)],
}


@pytest.mark.parametrize("job", [*LONG_ROWS, "stories system=l2r2", "choices system=likelihood"])
def test_what_the_model_can_read_is_not_cut(quick, tiny_model, tmp_path, job):
    kind, *system = job.split()
    rows, model = LONG_ROWS[kind], []
    if "likelihood" in job:
        rows = [row | {"context": FILLER + row["context"]} for row in rows]
        model = [f"backbone.name={tiny_model('llama')}"]
    path = write(tmp_path / "rows.jsonl", rows)
    table = system_of(quick(f"data={kind}", f"data.path={path}", *system, *model)).datamodule.encoded.tables[TEXT]
    assert table.lengths.max() > (512 if model else 256)
    assert not table.truncated.any()


@pytest.mark.parametrize("encoding", ["question", "story"])
@pytest.mark.parametrize("lengths", [(5, 300), (300, 300), (300, 40), (0, 300)])
def test_a_candidate_stays_whole(encoding, lengths):
    context, question = ("the " * length for length in lengths)
    candidates = [f"{'she went home and ' * 8}{end}" for end in ("slept", "ate")]
    triples = [(context, candidate, question + "why?") for candidate in candidates]
    for candidate, encoded in zip(
        candidates, CandidateEncoder(72, "longest", False, encoding)(tokenizer(), triples), strict=True
    ):
        assert candidate in tokenizer().decode(encoded.ids)
        assert encoded.truncated and len(encoded.ids) <= 72


def test_a_diagnosis_gives_no_verdict_that_cutting_could_explain(imsl, quick, tmp_path):
    """The cue that decides the label stands far from the phrase, so the model never sees it."""
    for seed, split in enumerate(("train", "test")):
        rows = known_truth.rows(200, phrase_agrees=0.85, cue_agrees=1, seed=seed)
        far = [row | {"text": row["text"].replace(" [[", " the" * 20 + " [[")} for row in rows]
        known_truth.write(tmp_path / "data" / f"{split}.csv", far)
    data = "data=texts", f"data.path={tmp_path / 'data'}", f"output={tmp_path / 'runs'}"
    assert imsl("diagnose", *quick(*data, *PHRASE, "backbone.max_length=12", "swaps=1")) == 0

    assert answers_in(tmp_path / "runs") == ["Withheld", "Withheld", "Not measured"]
    assert (
        "100.0% of the examples were cut to 12 tokens" in (tmp_path / "runs/reports/diagnosis/index.html").read_text()
    )
    assert "backbone.max_length=auto" in next_command(tmp_path / "runs")


@pytest.mark.parametrize("context", ["", "It was late."])
@pytest.mark.parametrize("end", ["so what did she do?", "so she _ there."])
def test_a_long_question_keeps_its_end_and_its_candidate(context, end):
    question = FILLER + end
    triple = (context, "slept", question) if context else (question, "slept", "")
    (encoded,) = CandidateEncoder(32, "longest", False, "question")(tokenizer(), [with_blank_filled(triple)])
    kept = tokenizer().decode(encoded.ids)
    assert "so " in kept and "slept" in kept


def test_a_job_that_cuts_around_its_candidates_is_not_the_job_that_cut_them(quick, tmp_path):
    data = "data=choices", f"data.path={write(tmp_path / 'rows.jsonl', LONG_ROWS['choices'])}"
    assert "cutting" in system_of(quick(*data, "backbone.max_length=16")).other_inputs()
    assert "cutting" not in system_of(quick(*data)).other_inputs()


def test_a_probe_on_new_data_is_not_held_to_the_trained_length(imsl, train, without_pages, tmp_path):
    run = train("trainer.max_steps=1", "evaluate=[dev]")
    data = "data=stories", f"data.path={write(tmp_path / 'rows.jsonl', LONG_ROWS['stories'])}"
    assert imsl("probe", f"model={run.path}", *data, "conditions=[]", "logger=csv", f"output={tmp_path}") == 0
    assert find_runs(tmp_path)[0].record["truncated_inputs"] == 0
