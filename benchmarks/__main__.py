"""`python -m benchmarks key=value …`: prints its figures, and writes them to JSON files."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from benchmarks.results import show, summarise
from benchmarks.settings import HARNESS_WORKS, TRAINER_WORKS, WORKS, Settings
from benchmarks.turns import Arm, Measurement, take_turns
from imsl.data.files import write_json
from imsl.errors import InputError, require_choice, require_number
from imsl.jobs.launch import DEFAULT_ENVIRONMENT

QUIET_PROFILER = DEFAULT_ENVIRONMENT | {"KINETO_LOG_LEVEL": "6"}


def read_settings(arguments: list[str]) -> Settings:
    try:
        merged = OmegaConf.merge(OmegaConf.structured(Settings), OmegaConf.from_dotlist(arguments))
        settings: Any = OmegaConf.to_object(merged)
    except OmegaConfBaseException as error:
        raise InputError(f"{str(error).splitlines()[0]}. The keys are: {', '.join(vars(Settings()))}.") from error
    for key in ("rounds", "steps", "probe_examples", "rows", "questions", "harness_batch_size"):
        if (value := getattr(settings, key)) is not None:
            require_number(key, value, 1, whole=True)
    for name in settings.works:
        require_choice("works", name, WORKS)
    require_choice("source", settings.source or "real", ("real", "demo"))
    return settings


def main(settings: Settings) -> None:
    # One GPU for every arm: the Trainer would spread over all that it sees.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]

    import torch

    import imsl.jobs.preload  # noqa: F401 (quietens the libraries)
    from benchmarks import likelihood, overhead, startup, works
    from imsl.training import hardware

    output, results = Path(settings.output), []
    for name in filter(TRAINER_WORKS.__contains__, settings.works):
        prepared = works.prepare(name, settings)
        print(f"\n{name}: {prepared.description['model']}; {prepared.description['data']}", flush=True)
        if prepared.work.config.data.source == "demo" and not prepared.work.config.data.path:
            print("  The sample has little padding to save. source=real or IMSL_DATA gives the corpus.", flush=True)
        if settings.profile:
            take_turns(
                {"imsl": Arm("benchmarks.product:profile", prepared.work, QUIET_PROFILER)}, 1, prepared.work.steps
            )
            continue
        arms = {
            "imsl": Arm("benchmarks.product:run", prepared.work, DEFAULT_ENVIRONMENT),
            "careful": Arm("benchmarks.baseline:run", prepared.careful, DEFAULT_ENVIRONMENT),
            "baseline": Arm("benchmarks.baseline:run", prepared.script),
        }
        if settings.compile:
            script = replace(prepared.script, compile=prepared.description["compiling"])
            arms["compiled"] = Arm("benchmarks.baseline:run", script)
        # Arms that took turns on a GPU would all have to fit on it, and its speed does not drift as a CPU's does.
        groups = [{name: arm} for name, arm in arms.items()] if hardware.gpu_count() else [arms]
        peaks = {
            script.precision: works.matrix_peak(script.precision) for script in (prepared.careful, prepared.script)
        }
        measured: dict[str, Measurement] = {}
        for group in groups:
            measured |= take_turns(group, prepared.rounds, prepared.work.steps)
        peaks = {precision: max(peak, works.matrix_peak(precision)) for precision, peak in peaks.items()}
        machine = {"device": hardware.describe(prepared.work.config)["device"], "threads": torch.get_num_threads()}
        machine["matrix_peak_flops"] = peaks[prepared.careful.precision]
        results.append(summarise(name, prepared, measured, peaks) | machine)
        write_json(output / "benchmark.json", results)
        show(results[-1])
    if settings.profile:
        return
    scorings = []
    for name in filter(HARNESS_WORKS.__contains__, settings.works):
        print(f"\n{name}: {settings.language_model}; {settings.questions} questions of CosmosQA", flush=True)
        try:
            scorings.append({"work": name, **likelihood.measure(HARNESS_WORKS[name], settings)})
        except InputError as error:
            print(f"  Skipped: {error}", flush=True)
            continue
        write_json(output / "likelihood.json", scorings)
        print(likelihood.describe(scorings[-1]), flush=True)
    if settings.overhead:
        print("\noverhead", flush=True)
        write_json(output / "overhead.json", found := overhead.measure())
        print(*(f"  {key:<24}{value:>6.2f}" for key, value in found.items()), sep="\n")
    if settings.startup:
        print(f"\nstart-up on {settings.rows:,} rows", flush=True)
        write_json(output / "startup.json", started := startup.measure(settings.rows))
        print(*(f"  {name:<10}{startup.describe(figures)}" for name, figures in started.items()), sep="\n")
    print(f"\nThe figures are in {output}.")


if __name__ == "__main__":
    try:
        main(read_settings(sys.argv[1:]))
    except InputError as error:
        sys.exit(f"Error: {error}")
