"""What the arms measured, as an object of `benchmark.json` and as lines to print."""

from statistics import median
from typing import TYPE_CHECKING, Any

from benchmarks.turns import Measurement

if TYPE_CHECKING:
    from benchmarks.works import Prepared

RATIOS = {"careful": "ratio_to_careful", "baseline": "ratio", "compiled": "ratio_to_compiled"}


def summarise(
    name: str, prepared: "Prepared", measured: dict[str, Measurement], peaks: dict[str, float]
) -> dict[str, Any]:
    """A ratio is taken within each round; the median and the range are given. `peaks` are by precision."""

    def by_round(arm: str) -> list[float | None]:
        tokens = prepared.careful_tokens if arm == "careful" else prepared.tokens
        return [seconds and count / seconds for count, seconds in zip(tokens, measured[arm].seconds, strict=False)]

    result: dict[str, Any] = {"work": name}
    for arm, found in measured.items():
        if not found.timed_rounds:
            raise RuntimeError(f"The arm {arm} compiled in every round. Raise steps, so that it settles sooner.")
        if arm == "compiled" and not found.compiled_graphs:
            raise RuntimeError("The compiled arm compiled nothing. Is torch.compile switched off? Set compile=false.")
        if key := RATIOS.get(arm):
            pairs = zip(by_round(arm), by_round("imsl"), strict=False)
            ratios = [ours / theirs for theirs, ours in pairs if theirs and ours]
            result |= {key: median(ratios), f"{key}_range": [min(ratios), max(ratios)]}
        rates = list(filter(None, by_round(arm)))
        peak = peaks[(prepared.careful if arm in {"imsl", "careful"} else prepared.script).precision]
        result[arm] = {
            "tokens_per_second": median(rates),
            "tokens_per_second_range": [min(rates), max(rates)],
            "share_of_matrix_peak": median(rates) * prepared.flops_per_token / peak,
            "peak_memory_bytes": found.peak_memory_bytes,
            "startup_seconds": found.startup_seconds,
            "rounds": found.timed_rounds,
        }
    return result | prepared.description


def show(result: dict[str, Any]) -> None:
    for arm in ("imsl", *RATIOS):
        if found := result.get(arm):
            line = (
                f"  {arm:<9}{found['tokens_per_second']:>9,.0f} tokens/s{found['share_of_matrix_peak']:>5.0%} of peak"
            )
            line += f"{found['peak_memory_bytes'] / 2**20:>8,.0f} MiB{found['startup_seconds']:>5.0f} s to start"
            if key := RATIOS.get(arm):
                line += "   imsl is {:.2f}× as fast ({:.2f} to {:.2f})".format(result[key], *result[f"{key}_range"])
            print(line, flush=True)
