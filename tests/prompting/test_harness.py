"""`data=harness`: a task keeps its own prompt, and gets the figures that lm-evaluation-harness gives it."""

import shutil
from functools import cache

import pytest
import yaml
from transformers import AutoTokenizer

from benchmarks.agreement import Case, agreement, harness_model, harness_results
from benchmarks.harness_tasks import write_public_task, write_task
from imsl import compare
from imsl.data.runs import find_runs
from imsl.errors import InputError
from imsl.readers.harness import read_harness
from imsl.systems.base import build_system
from tests.systems import job_of

CHAT = "{% for m in messages %}[{{ m.role }}]\n{{ m.content }}\n{% endfor %}"
CHAT += "{% if add_generation_prompt %}[assistant]\n{% endif %}"
ROWS = [
    {"story": f"The {thing} fell from the old shelf.", "query": "What fell?", "options": ["cup", thing, "a big dog"]}
    | {"gold": 1, "answer": "B"}
    for thing in ("pen", "hat", "cup", "book", "lamp", "clock")
]
PLAIN = {
    "output_type": "multiple_choice",
    "doc_to_text": "Story: {{story | upper}}\nQ: {{query}}\nA:",
    "doc_to_choice": "options",
    "doc_to_target": "gold",
}
LETTERED = PLAIN | {
    "description": "Read the story.\n\n",
    "doc_to_text": "{{story}} {{query}}\n{% for o in options %}{{'ABC'[loop.index0]}}. {{o}}\n{% endfor %}",
    "doc_to_choice": ["A", "B", "C"],
    "doc_to_target": "answer",
    "target_delimiter": "",
    "fewshot_delimiter": "\n###\n",
}
BEGUN = PLAIN | {"gen_prefix": "It was the"}


@pytest.fixture(scope="module")
def chat_model(tiny_model, tmp_path_factory):
    @cache
    def folder(kind):
        own = shutil.copytree(tiny_model(kind), tmp_path_factory.mktemp("chat") / kind)
        tokenizer = AutoTokenizer.from_pretrained(own)
        tokenizer.chat_template = CHAT
        if kind != "t5":  # a real decoder's tokenizer adds no end token
            tokenizer.add_bos_token, tokenizer.add_eos_token = kind == "llama", False
        tokenizer.save_pretrained(own)
        return str(own)

    return folder


@pytest.fixture
def agrees(imsl, tmp_path):
    def check(case):
        assert imsl("train", *case.overrides, "logger=csv", f"output={tmp_path / 'runs'}") == 0
        (run,) = find_runs(tmp_path / "runs")
        assert not run.record["failed_fast_paths"] and not run.record["truncated_inputs"]
        found = agreement(case, run, harness_results(case, harness_model(case.model, batch_size=4)))
        assert found.holds, found

    return check


@pytest.mark.parametrize(
    ("benchmark", "kind", "examples", "chat"),
    [
        ("openbookqa", "llama", 0, False),
        ("openbookqa", "t5", 2, True),
        ("cosmosqa", "llama", 1, True),
        ("cosmosqa", "t5", 0, False),
        ("winogrande", "gpt2", 2, False),
        ("winogrande", "t5", 0, True),
    ],
)
def test_a_public_benchmark_gets_the_harness_s_figures(
    agrees, chat_model, public_data, tmp_path, benchmark, kind, examples, chat
):
    task = write_public_task(benchmark, public_data, 12, tmp_path / "tasks")
    agrees(Case(chat_model(kind), task, tmp_path / "tasks", examples, chat))


@pytest.mark.parametrize(
    ("definition", "chat"), [(PLAIN, False), (LETTERED, False), (LETTERED, True), (BEGUN, False), (BEGUN, True)]
)
def test_a_task_s_own_instruction_delimiters_and_answer_start_are_kept(agrees, chat_model, tmp_path, definition, chat):
    task = write_task("mine", definition, ROWS[:4], ROWS[4:], tmp_path / "tasks")
    agrees(Case(chat_model("llama"), task, tmp_path / "tasks", 2, chat))


@pytest.fixture
def system_of_task(tiny_model, tmp_path):
    def of(definition, *keys, name="mine"):
        task = write_task(name, definition, ROWS, ROWS[:1], tmp_path)
        return build_system(job_of([*Case(str(tiny_model("gpt2")), task, tmp_path).overrides, *keys]).config)

    return of


def first_texts(system):
    prompts = {name: system.prompts.rotations_of(examples[0])[0] for name, examples in system.data.evaluation.items()}
    return {name: prompt.continuation(1) for name, prompt in prompts.items()}


def test_a_condition_changes_a_field_inside_the_task_s_prompt(system_of_task):
    assert first_texts(system_of_task(PLAIN, "conditions=[remove_context,remove_question]")) == {
        "test": ("Story: THE PEN FELL FROM THE OLD SHELF.\nQ: What fell?\nA:", " pen"),
        "test.remove_context": ("Story: \nQ: What fell?\nA:", " pen"),
        "test.remove_question": ("Story: THE PEN FELL FROM THE OLD SHELF.\nQ: \nA:", " pen"),
    }


def test_where_the_options_are_beginnings_the_context_is_what_they_share(system_of_task):
    beginnings = {"doc_to_text": "gold", "doc_to_choice": "{{['So the cup', 'So the ' + options[1]]}}"}
    system = system_of_task(PLAIN | beginnings | {"doc_to_target": "fell."}, "conditions=[remove_context]")
    assert system.corpus.splits["test"][0].all_texts == ("So the ", "cup fell.", "pen fell.")
    assert first_texts(system) == {"test": ("So the pen", " fell."), "test.remove_context": ("pen", " fell.")}


def test_the_default_score_is_the_one_that_the_task_reports(system_of_task):
    assert system_of_task(PLAIN).normalise == "characters"
    assert system_of_task(PLAIN | {"metric_list": [{"metric": "acc"}]}, name="other").normalise == "none"
    assert system_of_task(PLAIN | {"metric_list": None}, name="unlisted").normalise == "characters"


def test_a_task_with_code_of_its_own_says_which_options_are_right(tmp_path):
    write_task("mine", PLAIN, ROWS, ROWS, tmp_path)
    (tmp_path / "judge.py").write_text("def judge(doc, results):\n    return {'acc': float(not results[0][1])}\n")
    file = tmp_path / "mine.yaml"
    file.write_text(file.read_text() + "process_results: !function judge.judge\n")
    assert read_harness("mine", str(tmp_path)).splits["test"][0].answers == (1, 2)


def test_another_prompt_is_other_data(tmp_path):
    def fingerprint(definition):
        return read_harness(write_task("mine", definition, ROWS, ROWS, tmp_path), str(tmp_path)).fingerprint

    assert fingerprint(PLAIN) == fingerprint(PLAIN) != fingerprint(PLAIN | {"description": "Think."})
    assert fingerprint(PLAIN) != fingerprint(PLAIN | {"fewshot_config": {"sampler": "default"}})


def test_a_task_that_cannot_be_scored_is_refused(tmp_path, monkeypatch):
    write_task("mine", PLAIN, ROWS, ROWS, tmp_path)
    write_task("free", PLAIN | {"output_type": "generate_until"}, ROWS, ROWS, tmp_path)
    (tmp_path / "group.yaml").write_text(yaml.safe_dump({"group": "min", "task": ["mine"]}))
    # Without the harness's own tasks, which take seconds to list.
    monkeypatch.setattr("lm_eval.tasks.manager.__file__", str(tmp_path / "manager.py"))
    for arguments, message in [
        (("free",), "of the type generate_until"),
        (("min",), "is a group of tasks.* such as mine"),
        (("mime",), "Did you mean mine"),
        (("mine", {"context": "gold"}), "It has: story, query"),
    ]:
        with pytest.raises(InputError, match=message):
            read_harness(arguments[0], str(tmp_path), *arguments[1:])


def test_a_run_pairs_with_the_harness_s_own_log_and_the_page_shows_its_prompt(imsl, chat_model, tmp_path):
    from lm_eval.loggers import EvaluationTracker

    case = Case(chat_model("llama"), write_task("mine", PLAIN, ROWS, ROWS, tmp_path / "tasks"), tmp_path / "tasks")
    assert imsl("train", *case.overrides, "logger=csv", f"output={tmp_path / 'runs'}") == 0
    results = harness_results(case, harness_model(case.model, batch_size=4))
    samples = results.pop("samples")
    tracker = EvaluationTracker(output_path=str(tmp_path / "logs"))
    tracker.general_config_tracker.log_experiment_args("hf", "pretrained=theirs", None, None, False)
    tracker.save_results_aggregated(results, samples)
    tracker.save_results_samples(case.task, samples[case.task])

    result = compare(tmp_path / "logs", tmp_path / "runs", metric="acc_norm")
    assert result.systems["value"].tolist() == [results["results"][case.task]["acc_norm,none"]] * 2
    assert result.unmatched.empty and result.differences.empty
    assert "Story: THE PEN FELL" in result.save(tmp_path / "out").read_text()


def fields_under(tmp_path, text, **more):
    name = f"task{len(list(tmp_path.glob('*.yaml')))}"
    rows = [row | {"claim": f"It was no {row['options'][1]}.", "parts": [row["story"]]} for row in ROWS]
    corpus = read_harness(write_task(name, PLAIN | {"doc_to_text": text} | more, rows, rows, tmp_path), str(tmp_path))
    return corpus.splits["test"][0].texts


def test_the_fields_hold_all_that_a_question_takes_from_its_document(tmp_path):
    story = ROWS[0]["story"]
    assert fields_under(tmp_path, "{{story}} True? {{claim}}") == (story, "It was no pen.")
    assert fields_under(tmp_path, "{{story[:-1]}}, so") == (story,)
    assert fields_under(tmp_path, "{{parts | join}} {{claim}}") == (f"{story} It was no pen.",)
    assert fields_under(tmp_path, "") == ()


def test_only_a_row_with_the_very_prompt_of_a_solved_example_is_left_out(tiny_model, tmp_path):
    rows = [ROWS[0], ROWS[0] | {"options": ["hat", "pen", "car"]}]
    for name, scored, left_out in (("same", rows[:1], {"test": ["0"]}), ("other", rows[1:], {})):
        task = write_task(name, LETTERED, scored, rows[:1], tmp_path)
        job = job_of(Case(str(tiny_model("gpt2")), task, tmp_path, examples=1).overrides)
        assert build_system(job.config).data.left_out == left_out
