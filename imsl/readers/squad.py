"""SQuAD's nested JSON, in which articles hold paragraphs, and paragraphs hold questions."""

import json
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from imsl.data.rows import Row, text_lines
from imsl.errors import InputError

_PARAGRAPHS = re.compile(rb'"\0*p\0*a\0*r\0*a\0*g\0*r\0*a\0*p\0*h\0*s\0*"')  # UTF-16 has a zero beside each letter
_START_BYTES = 10_000


def is_nested(path: Path) -> bool:
    """By its start, so that a file which is cut off gets the message of this format."""
    if path.suffix.lower() != ".json":
        return False
    with path.open("rb") as stream:
        return bool(_PARAGRAPHS.search(stream.read(_START_BYTES)))


def nested_rows(path: Path, encoding: str) -> Iterator[Row]:
    """A row for each question, with its paragraph's `context` and its article's `title`."""
    number = 0
    for article in _listed(_document(path, encoding), "data", path):
        for paragraph in _listed(article, "paragraphs", path):
            for question in _listed(paragraph, "qas", path):
                number += 1
                values = {"title": article.get("title"), "context": paragraph.get("context"), **question}
                yield Row(_place(path, number), values)


def nested_subset(path: Path, encoding: str, places: Container[str]) -> dict[str, Any]:
    """The file's content with only the questions at those `places`, which are as `nested_rows` gives them."""
    document = _document(path, encoding)
    number = 0
    for article in document["data"]:
        for paragraph in article["paragraphs"]:
            numbered = enumerate(paragraph["qas"], number + 1)
            number += len(paragraph["qas"])
            paragraph["qas"] = [question for own, question in numbered if _place(path, own) in places]
        article["paragraphs"] = [paragraph for paragraph in article["paragraphs"] if paragraph["qas"]]
    document["data"] = [article for article in document["data"] if article["paragraphs"]]
    return document


def _place(path: Path, number: int) -> str:
    return f"{path}, question {number}"


def _document(path: Path, encoding: str) -> Any:
    try:
        # SQuAD's training file is a single line of 30 MB.
        return json.loads("".join(text_lines(path, encoding, longest=path.stat().st_size)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}). Save or download it again.") from error


def _listed(parent: Any, key: str, path: Path) -> list[dict[str, Any]]:
    items = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(
            f"{path} has paragraphs, but no list {key!r} where SQuAD's format has it: data holds articles, an "
            "article holds paragraphs, and a paragraph holds its context and its qas."
        )
    return items
