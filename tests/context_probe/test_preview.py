import json
from unittest.mock import patch

import pytest

from context_probe.readers.fnb import read_fnb
from imsl.api.previewing import preview
from imsl.data.corpus import Corpus
from imsl.errors import InputError
from tests.context_probe.marked import pair


def shown(corpus, format="text", limit=None):
    removal = {"_target_": "imsl.conditions.phrase.Remove"}
    keys = {"study": "context", "data": {"_target_": "unused"}, "perturbation": removal, "idiom": "kept", "seed": 0}
    with patch("imsl.api.previewing.load_corpus", return_value=corpus):
        preview({**keys, "format": format, "limit": limit})


def corpus_of(*examples):
    splits = {"train": (), "validation": (), "test": examples}
    return Corpus(name="own", protocol="paper", source="real", label_names=("no", "yes"), splits=splits)


def test_jsonl_holds_every_evaluation_example_and_nothing_else(capsys):
    corpus = read_fnb(source="demo")
    shown(corpus, "jsonl")
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    examples = corpus.splits["dev"] + corpus.splits["test"]
    expected = [(e.id, e.marked(0)[0], e.texts[1], e.label) for e in examples]
    assert [(row["id"], row["narrative"], row["continuation"], row["label"]) for row in rows] == expected


def test_an_example_without_a_span_is_flagged(capsys):
    corpus = corpus_of(pair("a [b]", "a [c]"), pair("d e", "d f", id="lost"))
    shown(corpus, "jsonl")
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(row["premise"], row["skipped"]) for row in rows] == [("b", False), ("d e", True)]
    shown(corpus, limit=1)
    assert "cannot be perturbed: lost" in capsys.readouterr().out


def test_text_marks_the_idiom_and_stays_text(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    example = pair("It is [on ice]", "It is [paused]", span_method="exact", idiom="[/bold]")
    example = example.with_text(0, "It is on ice [/red] :smile: \x1b[2J", example.spans[0])
    shown(corpus_of(example))
    printed = capsys.readouterr().out
    assert "It is [[on ice]] [/red] :smile:" in printed
    assert "[/bold] | span: exact" in printed
    assert "\x1b[2J" not in printed


@pytest.mark.parametrize("option", [{"format": "xml"}, {"limit": 0}])
def test_a_bad_option_is_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        shown(corpus_of(pair("a", "b")), **option)
