"""Three public benchmarks as tasks of lm-evaluation-harness that read their makers' files, with fixed examples.

OpenBookQA and WinoGrande include the harness's own definitions. It has none of CosmosQA.
"""

import csv
import json
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from imsl.errors import InputError

EXAMPLES = 5  # set aside as solved examples
METRICS = ("acc", "acc_norm")
Rows = list[dict[str, Any]]

COSMOSQA = {
    "output_type": "multiple_choice",
    "doc_to_text": "{{context}}\nQuestion: {{question}}\nAnswer:",
    "doc_to_choice": "{{[answer0, answer1, answer2, answer3]}}",
    "doc_to_target": "{{label}}",
}


def _openbookqa(data: Path) -> Rows:
    """In the columns that its copy on the hub has, which the harness's task reads."""
    rows = []
    for row in _json_lines(data / "openbookqa" / "test.jsonl"):
        options = row["question"]["choices"]
        choices = {name: [option[name] for option in options] for name in ("text", "label")}
        rows.append({"question_stem": row["question"]["stem"], "choices": choices, "answerKey": row["answerKey"]})
    return rows


def _cosmosqa(data: Path) -> Rows:
    with (data / "cosmosqa" / "valid.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _winogrande(data: Path) -> Rows:
    return _json_lines(data / "winogrande" / "dev.jsonl")


def _json_lines(file: Path) -> Rows:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


READERS: dict[str, Callable[[Path], Rows]] = {
    "openbookqa": _openbookqa,
    "cosmosqa": _cosmosqa,
    "winogrande": _winogrande,
}
HARNESS_FILES = {"openbookqa": "openbookqa/openbookqa.yaml", "winogrande": "winogrande/default.yaml"}


def write_public_task(benchmark: str, data: Path, rows: int, folder: Path) -> str:
    """A task of the benchmark's first `rows`, with solved examples from among its other rows. Returns its name."""
    try:
        every = READERS[benchmark](data)
    except OSError as error:
        raise InputError(f"{error.filename} is missing. Name the folder that has it in IMSL_DATA.") from error
    others = every[rows:]
    solved = others[:: max(1, len(others) // EXAMPLES)][:EXAMPLES]
    return write_task(f"local_{benchmark}", definition_of(benchmark), every[:rows], solved, folder)


def definition_of(benchmark: str) -> dict[str, Any]:
    if benchmark not in HARNESS_FILES:
        return COSMOSQA
    return {"include": str(require_harness() / "tasks" / HARNESS_FILES[benchmark])}


def require_harness() -> Path:
    """The folder of the installed harness."""
    harness = find_spec("lm_eval")
    if harness is None or harness.origin is None:
        raise InputError("This needs lm-evaluation-harness: pip install lm-eval")
    return Path(harness.origin).parent


def write_task(name: str, definition: dict[str, Any], scored: Rows, solved: Rows, folder: Path) -> str:
    """Writes the task's rows and its YAML file into the folder, and returns its name."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {}
    for split, rows in {"test": scored, "train": solved}.items():
        file = folder / f"{name}-{split}.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        files[split] = str(file.absolute())

    task = {
        "task": name,
        "dataset_path": "json",
        "dataset_name": None,
        "dataset_kwargs": {"data_files": files, "cache_dir": str(folder.absolute() / "cache")},
        "training_split": "train",
        "validation_split": None,
        "test_split": "test",
        "fewshot_split": "train",
        "fewshot_config": {"sampler": "first_n"},
        "metric_list": [{"metric": metric, "aggregation": "mean", "higher_is_better": True} for metric in METRICS],
    }
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(task | definition), encoding="utf-8")
    return name
