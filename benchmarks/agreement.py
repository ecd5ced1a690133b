"""`python -m benchmarks.agreement MODEL…`: whether our log-likelihoods and accuracies are lm-evaluation-harness's."""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness_tasks import READERS, write_public_task
from imsl.api.training import train
from imsl.data.runs import Run
from imsl.errors import InputError
from imsl.jobs.overrides import quoted

TOLERANCE = 1e-3
# For a model that has none, so that an encoder-decoder is tried with one too.
PLAIN_CHAT_TEMPLATE = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}assistant:"


@dataclass(frozen=True)
class Case:
    """One model on one task in the folder `tasks`."""

    model: str
    task: str
    tasks: Path
    examples: int = 0
    chat: bool = False

    @property
    def overrides(self) -> list[str]:
        """Those of our own job."""
        data = ["data=harness", f"data.task={self.task}", f"data.include_path={quoted(self.tasks)}"]
        prompt = [f"prompt.examples={self.examples}", f"prompt.chat={self.chat}"]
        return ["system=likelihood", f"model={quoted(self.model)}", *data, *prompt, "trainer.precision=32-true"]


class Agreement(NamedTuple):
    largest_difference: float  # between two log-likelihoods of one option
    ours: tuple[float, float]  # acc and acc_norm
    theirs: tuple[float, float]

    @property
    def holds(self) -> bool:
        return self.largest_difference <= TOLERANCE and self.ours == self.theirs


def harness_model(name: str, batch_size: int, device: str = "cpu", dtype: str = "float32") -> Any:
    """The harness's own wrapper around the model."""
    from lm_eval.models.huggingface import HFLM
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

    is_encoder_decoder = AutoConfig.from_pretrained(name).is_encoder_decoder
    auto_class = AutoModelForSeq2SeqLM if is_encoder_decoder else AutoModelForCausalLM
    model = auto_class.from_pretrained(name, dtype=dtype).to(device)
    # The harness ties the output layer to the embeddings once more, which ruins a model such as Flan-T5.
    model.tie_weights = lambda: None
    return HFLM(model, backend="seq2seq" if is_encoder_decoder else "causal", batch_size=batch_size)


def harness_results(case: Case, model: Any) -> dict[str, Any]:
    """What the harness itself makes of the case, with its samples."""
    from lm_eval import simple_evaluate
    from lm_eval.tasks import TaskManager

    return simple_evaluate(
        model,
        tasks=[case.task],
        task_manager=TaskManager(include_path=case.tasks, include_defaults=False),
        num_fewshot=case.examples,
        apply_chat_template=case.chat,
        bootstrap_iters=0,
    )


def agreement(case: Case, run: Run, results: dict[str, Any]) -> Agreement:
    """Of our run of the case with the harness's results."""
    ours = {prediction.id: prediction.details["plain_scores"] for prediction in run.predictions("test")}
    differences = []
    for sample in results["samples"][case.task]:
        for own, (theirs, _) in zip(ours.pop(str(sample["doc_id"])), sample["filtered_resps"], strict=True):
            differences.append(abs(own - theirs))
    if ours:
        raise RuntimeError(f"The harness has not scored the documents {', '.join(ours)}.")

    figures = results["results"][case.task]
    our_figures = run.metrics["test/plain_accuracy"], run.metrics["test/character_accuracy"]
    their_figures = figures["acc,none"], figures["acc_norm,none"]
    return Agreement(max(differences), _rounded(our_figures), _rounded(their_figures))


def _rounded(figures: tuple[float, float]) -> tuple[float, float]:
    return round(figures[0], 9), round(figures[1], 9)


def _with_chat_template(model: str, folder: Path) -> str:
    """The model, or a copy of it that has a template."""
    from transformers import AutoTokenizer

    from imsl.models.pretrained import language_model_class, load_config

    tokenizer = AutoTokenizer.from_pretrained(model)
    if tokenizer.chat_template:
        return model
    tokenizer.chat_template = PLAIN_CHAT_TEMPLATE
    tokenizer.save_pretrained(folder)
    language_model_class(load_config(model)).from_pretrained(model).save_pretrained(folder)
    return str(folder)


def main(models: Sequence[str], rows: int, examples: int) -> bool:
    """Prints a line for each case, and returns whether all agree."""
    lines = []
    all_hold = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data = Path(os.environ.get("IMSL_DATA", "."))
        tasks = [write_public_task(benchmark, data, rows, folder / "tasks") for benchmark in READERS]
        for number, name in enumerate(models):
            model = _with_chat_template(name, folder / f"model-{number}")
            theirs = harness_model(model, batch_size=4)
            for task, count, chat in product(tasks, (0, examples), (False, True)):
                case = Case(model, task, folder / "tasks", count, chat)
                run = train(*case.overrides, "logger=csv", f"output={folder / 'runs'}")
                found = agreement(case, run, harness_results(case, theirs))
                all_hold = all_hold and found.holds
                lines.append(
                    f"{'agrees' if found.holds else 'DIFFERS'}: {name}, {task}, {count} examples, chat={chat}: within "
                    f"{found.largest_difference:.1e}; acc and acc_norm {found.ours}, and the harness's {found.theirs}"
                )
                print(lines[-1], flush=True)
    print("", *lines, sep="\n")
    return all_hold


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.agreement", description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--rows", type=int, default=100, help="of each benchmark")
    parser.add_argument("--examples", type=int, default=2, help="solved ones, in the cases that have any")
    options = parser.parse_args()
    try:
        sys.exit(0 if main(options.models, options.rows, options.examples) else 1)
    except InputError as error:
        sys.exit(f"Error: {error}")
