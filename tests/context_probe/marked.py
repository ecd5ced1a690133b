"""Examples written with [brackets] around their spans."""

import re

from context_probe.records import IdiomPair
from imsl.data.text_keys import text_key


def _unmark(marked):
    spans = [(m.start() - 2 * n, m.end() - 2 * n - 2) for n, m in enumerate(re.finditer(r"\[.*?\]", marked))]
    return re.sub(r"[\[\]]", "", marked), tuple(spans)


def example(first, second="And so on.", kind="narrative", **fields):
    texts, spans = zip(_unmark(first), _unmark(second), strict=True)
    cluster = text_key(texts[fields.get("idiom_side", 0)])
    return IdiomPair(**{"id": "x", "kind": kind, "texts": texts, "spans": spans, "cluster": cluster, **fields})


def pair(first, second, **fields):
    return example(first, second, "pair", **fields)


def bracketed(text, spans):
    for start, end in reversed(spans):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


def shown(example):
    return tuple(map(bracketed, example.texts, example.spans))


def given(examples):
    """A reader, for a corpus that a test has made."""
    return examples()
