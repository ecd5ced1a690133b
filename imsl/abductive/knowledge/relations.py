"""ATOMIC's nine relations (Sap et al. 2019), and the knowledge file: rows of sentence, relation and inference."""

import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from imsl.data.files import write_text
from imsl.data.rows import DEFAULT_ENCODING, column_key
from imsl.data.tables.columns import Layout
from imsl.data.tables.reader import Reader
from imsl.errors import InputError


class Relation(NamedTuple):
    question: str  # for an instruction-tuned generator
    lead_in: str  # what stands before the inference in MHKA's input


RELATIONS = {
    "xIntent": Relation("Why did they do this?", "Intent:"),
    "xNeed": Relation("What did they need to do before this?", "Before:"),
    "xAttr": Relation("What kind of person are they?", "Character:"),
    "xReact": Relation("How do they feel afterwards?", "Feeling:"),
    "xWant": Relation("What will they want to do next?", "Wish:"),
    "xEffect": Relation("What will happen to them?", "Effect:"),
    "oReact": Relation("How do others feel afterwards?", "Others feel:"),
    "oWant": Relation("What will others want to do next?", "Others wish:"),
    "oEffect": Relation("What will happen to others?", "Effect on others:"),
}


class Inference(NamedTuple):
    sentence: str
    relation: str
    inference: str


def read_knowledge(path: Path, encoding: str = DEFAULT_ENCODING) -> list[Inference]:
    known = {column_key(relation): relation for relation in RELATIONS}
    inferences = []
    layout = Layout(dict.fromkeys(Inference._fields, ()), tuple((role,) for role in Inference._fields))
    for row in Reader(layout, encoding).file(path):
        relation = known.get(column_key(row.text("relation")))
        if relation is None:
            raise InputError(f"{row.where}: the relation {row.text('relation')} is not one of {', '.join(RELATIONS)}.")
        inferences.append(Inference(row.text("sentence"), relation, row.text("inference")))
    return inferences


def write_knowledge(path: Path, inferences: Iterable[Inference]) -> None:
    write_text(path, "".join(json.dumps(row._asdict(), ensure_ascii=False) + "\n" for row in inferences))


def joined_by_sentence(inferences: Iterable[Inference], relations: Collection[str]) -> Mapping[str, str]:
    """Each sentence's inferences as one text, in the order of RELATIONS."""
    order = list(RELATIONS)
    parts: dict[str, list[str]] = {}
    for sentence, relation, inference in sorted(inferences, key=lambda row: (order.index(row.relation), row)):
        if relation in relations:
            parts.setdefault(sentence, []).append(f"{RELATIONS[relation].lead_in} {inference}")
    return {sentence: " ".join(texts) for sentence, texts in parts.items()}
