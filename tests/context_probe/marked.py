"""Examples written with [brackets] around their spans."""

import re

from imsl.data.examples import Example
from imsl.data.forms import NARRATIVE_FIELDS, PAIR_FIELDS
from imsl.data.text_keys import text_key


def _unmark(marked):
    spans = [(m.start() - 2 * n, m.end() - 2 * n - 2) for n, m in enumerate(re.finditer(r"\[.*?\]", marked))]
    return re.sub(r"[\[\]]", "", marked), tuple(spans)


def example(first, second="And so on.", names=NARRATIVE_FIELDS, **keys):
    texts, spans = zip(_unmark(first), _unmark(second), strict=True)
    cluster = text_key(texts[keys.get("idiom_side", 0)])
    fields = dict(zip(names, texts, strict=True))
    return Example(**{"id": "x", "fields": fields, "spans": spans, "cluster": cluster, **keys})


def pair(first, second, **fields):
    return example(first, second, PAIR_FIELDS, **fields)


def bracketed(text, spans):
    for start, end in reversed(spans):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


def shown(example):
    return tuple(map(bracketed, example.texts, example.spans))
