"""Whether the inputs that were cut could explain an answer of a diagnosis."""

from imsl.data.doubts import CUT
from imsl.report.changes import BySeed
from imsl.report.variants import Variant


def cut_share(variant: Variant, by_seed: BySeed) -> float:
    """The share of the examples that the model did not see whole. `by_seed` are predictions of `variant`."""
    examples = next(iter(by_seed.values()))
    cut = {prediction.id for row in by_seed.values() for prediction in row if prediction.details.get(CUT)}
    record = variant.record
    # A run of an earlier release says only how many of all its inputs were cut.
    count = len(cut) if "doubts" in record else record.get("truncated_inputs", 0)
    return min(1.0, count / len(examples))


def cut_reason(variant: Variant, share: float) -> str:
    length = variant.config["backbone.max_length"]
    return f"{share:.1%} of the examples were cut to {length:,} tokens, which could explain what the model does"
