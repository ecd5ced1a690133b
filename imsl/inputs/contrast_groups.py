"""The groups of a contrast set: examples with the same partial input, whose labels only their context tells apart."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from imsl.data.examples import Example
from imsl.data.files import fingerprint
from imsl.data.text_keys import TextKey
from imsl.errors import InputError

LARGEST_GROUP = 200  # all the pairs within a group are compared


def group_key(example: Example, partial: Example | None, text_key: TextKey) -> str:
    """Equal for examples whose `partial` input is the same. An example that has none is a group by itself."""
    if partial is None:
        return fingerprint(example.id)
    field_keys = [text_key(text) for text in partial.texts]
    if not partial.candidates:
        return fingerprint(field_keys)
    two_fields = [*field_keys, "", ""][:2]
    return fingerprint([" ".join(two_fields), sorted(map(text_key, partial.candidates))])


def check_groups(split: str, examples: Sequence[Example], text_key: TextKey) -> list[str]:
    """Refuses a contrast set that cannot serve, and else returns notes on it. Each example's cluster is its group."""
    labels_by_group: dict[str, list[Hashable]] = defaultdict(list)
    for example in examples:
        if example.answers:
            right = example.answers[0]
            # By its text, since the rows of one group may list their candidates in different orders.
            label = text_key(example.candidates[right]) if example.candidates else right
            labels_by_group[example.cluster].append(label)

    largest = max(map(len, labels_by_group.values()), default=0)
    if largest > LARGEST_GROUP:
        raise InputError(
            f"{largest:,} {split} examples have the same partial input, and a group may have {LARGEST_GROUP}. "
            "Check context.field, or keep a few examples of each label."
        )
    contrasting = sum(len(labels) for labels in labels_by_group.values() if len(set(labels)) > 1)
    if not contrasting:
        raise InputError(
            f"No two {split} examples have the same partial input and different labels. Put the original of each "
            "changed row into the file too, or name the field that was changed as context.field."
        )
    if contrasting == len(examples):
        return []
    return [
        f"{len(examples) - contrasting:,} of {len(examples):,} {split} examples share their partial input with none "
        "of another label, so they count in no pair."
    ]
