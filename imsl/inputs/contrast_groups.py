"""The groups of a contrast set: examples that a column links, or else those with the same partial input."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from imsl.data.examples import Example
from imsl.data.files import fingerprint
from imsl.data.text_keys import TextKey
from imsl.errors import InputError

LARGEST_GROUP = 200  # all the pairs within a group are compared

_FOR_A_COLUMN = (
    "data.columns.group must link each row with its changed copies, in the same file. "
    "For rows that only have to stay in one split, choices and texts have data.columns.cluster."
)
_FOR_PARTIAL_INPUTS = (
    "Put the original of each changed row into the file too. Then name the field that was changed as context.field, "
    "or the column that links the rows as data.columns.group."
)


def named_group_key(example: Example) -> str:
    """Equal for examples that name the same group. An example that names none is a group by itself."""
    return fingerprint(["group", example.group] if example.group else example.id)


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

    is_by_column = any(example.group for example in examples)
    shared = "group" if is_by_column else "partial input"
    largest = max(map(len, labels_by_group.values()), default=0)
    if largest > LARGEST_GROUP:
        raise InputError(
            f"{largest:,} {split} examples have the same {shared}, and a group may have {LARGEST_GROUP}. "
            f"Check {'data.columns.group' if is_by_column else 'context.field'}, or keep a few examples of each label."
        )

    contrasting = sum(len(labels) for labels in labels_by_group.values() if len(set(labels)) > 1)
    if not contrasting:
        remedy = _FOR_A_COLUMN if is_by_column else _FOR_PARTIAL_INPUTS
        raise InputError(f"No two {split} examples have the same {shared} and different labels. {remedy}")
    if contrasting == len(examples):
        return []
    return [
        f"{len(examples) - contrasting:,} of {len(examples):,} {split} examples share their {shared} with none "
        "of another label, so they count in no pair."
    ]
