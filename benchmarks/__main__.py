"""`python -m benchmarks key=value …`: prints a table, and writes `benchmark.json`."""

import os
import statistics
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from benchmarks.settings import WORKS, Settings
from benchmarks.turns import Measurement, take_turns
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.files import write_json
from imsl.entry.launch import DEFAULT_ENVIRONMENT

if TYPE_CHECKING:
    from benchmarks.works import Prepared


def summarise(name: str, prepared: "Prepared", measured: dict[str, Measurement], peak: float) -> dict[str, Any]:
    """A ratio is taken within each round, where the arms did the same steps; the median and the range are given."""
    result: dict[str, Any] = {"work": name}
    for key, arm in {"ratio": "baseline", "ratio_to_compiled": "compiled"}.items():
        if arm in measured:
            ratios = [
                theirs / ours for theirs, ours in zip(measured[arm].seconds, measured["imsl"].seconds, strict=True)
            ]
            result |= {key: statistics.median(ratios), f"{key}_range": [min(ratios), max(ratios)]}
    for arm, found in measured.items():
        rates = [tokens / seconds for tokens, seconds in zip(prepared.tokens, found.seconds, strict=True)]
        result[arm] = {
            "tokens_per_second": statistics.median(rates),
            "tokens_per_second_range": [min(rates), max(rates)],
            "share_of_matrix_peak": statistics.median(rates) * prepared.flops_per_token / peak,
            "peak_memory_bytes": found.peak_memory_bytes,
            "startup_seconds": found.startup_seconds,
        }
    return result | prepared.description


def show(result: dict[str, Any]) -> None:
    print(f"\n{result['work']}: {result['model']}; {result['data']}")
    for arm, key in {"imsl": None, "baseline": "ratio", "compiled": "ratio_to_compiled"}.items():
        if found := result.get(arm):
            lead = (
                ""
                if key is None
                else "   imsl is {:.2f}× as fast ({:.2f} to {:.2f})".format(result[key], *result[f"{key}_range"])
            )
            print(
                f"  {arm:<9}{found['tokens_per_second']:>9,.0f} tokens/s{found['share_of_matrix_peak']:>5.0%} of peak"
                f"{found['peak_memory_bytes'] / 2**20:>8,.0f} MiB{found['startup_seconds']:>5.0f} s to start{lead}",
                flush=True,
            )


def main(arguments: list[str]) -> None:
    settings: Any = OmegaConf.to_object(
        OmegaConf.merge(OmegaConf.structured(Settings), OmegaConf.from_dotlist(arguments))
    )
    require_number("rounds", settings.rounds, 1, whole=True)
    for name in settings.works:
        require_choice("works", name, WORKS)
    # Every arm gets the same environment, and one GPU: the Trainer would spread over all that it sees.
    os.environ.update(DEFAULT_ENVIRONMENT | dict(os.environ))
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]

    import imsl.entry.preload  # noqa: F401 (quietens the libraries)
    from benchmarks import works
    from imsl.core import hardware

    machine, results = works.matrix_peak(), []
    for name in settings.works:
        prepared = works.prepare(name, settings)
        arms: dict[str, tuple[str, Any]] = {"imsl": ("benchmarks.product:run", prepared.work)}
        arms["baseline"] = "benchmarks.baseline:run", prepared.script
        if settings.compile:
            arms["compiled"] = "benchmarks.baseline:run", replace(prepared.script, compile=True)
        measured = take_turns(arms, settings.rounds, prepared.work.steps)
        result = summarise(name, prepared, measured, machine["matrix_peak_flops"])
        results.append(result | machine | {"device": hardware.describe(prepared.work.config)["device"]})
        write_json(Path(settings.output) / "benchmark.json", results)
        show(result)
    print(f"\nWrote {Path(settings.output) / 'benchmark.json'}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (InputError, OmegaConfBaseException) as error:
        sys.exit(
            f"Error: {error}\nThe keys are in benchmarks/settings.py; art=, impli= and source= say where the data is."
        )
