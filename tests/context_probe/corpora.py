"""The public corpora, for the tests that need them."""

import os
from functools import cache
from pathlib import Path

import pytest

from context_probe.corpora import papers_conditions
from context_probe.readers.flute import read_flute
from context_probe.readers.fnb import read_fnb
from context_probe.readers.impli import read_impli
from imsl.conditions.condition import Condition
from imsl.data.text_keys import text_key

PROTOCOLS = ("paper", "corrected")
READERS = {"impli": read_impli, "fnb": read_fnb, "flute": read_flute}
_FOLDER = os.environ.get("IMSL_DATA")


def public_folder(name):
    if not _FOLDER or not (Path(_FOLDER) / name).is_dir():
        pytest.skip(f"IMSL_DATA does not name a folder that holds {name}")
    return Path(_FOLDER) / name


@cache
def public_corpus(name, protocol):
    if name == "impli":
        public_folder("magpie")
    return READERS[name](str(public_folder(name)), protocol)


def all_examples(corpus):
    return [example for split in corpus.splits.values() for example in split]


def study_conditions(form, protocol="paper"):
    return [Condition.parse(name, protocol) for name in ("none", *papers_conditions(form))]


def seen_in_training(examples, training):
    """By id, whether the example's sentence and whether its idiom occur in `training`."""
    sentences = {text_key(example.idiom_text) for example in training}
    idioms = {example.idiom_key for example in training}
    return {e.id: (text_key(e.idiom_text) in sentences, e.idiom_key in idioms) for e in examples}
