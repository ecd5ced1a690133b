"""Which rows of a user's table depend on each other, and so form a cluster."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from imsl.data.examples import Example
from imsl.data.files import fingerprint
from imsl.data.linking import with_linked_clusters
from imsl.data.text_keys import TextKey

# A short text that so many rows share is an instruction, such as "Which is likelier?", and does not tie them together.
INSTRUCTION_SHARE = 0.2
INSTRUCTION_ROWS = 10
INSTRUCTION_LETTERS = 100


def with_clusters(examples: Sequence[Example], text_key: TextKey) -> tuple[list[Example], list[str]]:
    """The examples, each in the cluster that it names or else in that of its first text, and notes for the user."""
    first_texts = [next(iter(example.texts), "") for example in examples]
    keys = [text_key(text) for text in first_texts]
    counts = Counter(keys)
    most = max(INSTRUCTION_ROWS, INSTRUCTION_SHARE * len(keys))
    instructions = {key for key, count in counts.items() if count > most and 0 < len(key) <= INSTRUCTION_LETTERS}

    clustered = []
    for example, key in zip(examples, keys, strict=True):
        if example.cluster:
            clustered.append(example)
        elif key and key not in instructions:
            clustered.append(replace(example, cluster=fingerprint(key)))
        else:
            other_keys = sorted(map(text_key, _other_texts(example)))
            clustered.append(replace(example, cluster=fingerprint([key, *other_keys])))

    notes = []
    if not all(example.cluster for example in examples):
        for key in sorted(instructions):
            notes.append(
                f"{counts[key]:,} rows share the text {first_texts[keys.index(key)]!r}. It is taken for an "
                "instruction, so they may be in different splits. If they belong together, name their column as "
                "data.columns.cluster."
            )
    return with_linked_clusters(clustered), notes


def _other_texts(example: Example) -> tuple[str, ...]:
    """All but its first text. A choice without a question counts as having an empty one."""
    if example.candidates:
        return example.fields.get("question", ""), *example.candidates
    return example.texts[1:]
