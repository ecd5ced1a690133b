"""Every public name has a docstring, and every example in the source runs."""

import doctest
from importlib import import_module
from pathlib import Path

import lightning
import pytest
import torch

import imsl as package
from imsl.data.examples import Example
from imsl.data.runs import find_runs

ROOT = Path(__file__).parents[2]


def modules_with(text):
    files = [file for folder in ("imsl", "context_probe") for file in sorted((ROOT / folder).rglob("*.py"))]
    paths = [file.relative_to(ROOT).with_suffix("") for file in files if text in file.read_text(encoding="utf-8")]
    return [".".join(path.parts).removesuffix(".__init__") for path in paths]


@pytest.mark.parametrize("name", modules_with("\n__all__ = "))
def test_each_public_name_has_a_docstring(name):
    module = import_module(name)
    assert [public for public in module.__all__ if not getattr(module, public).__doc__] == []


@pytest.fixture(scope="module")
def names(quick, train):
    """What docs/reference/python.md says that the examples take as given."""
    libraries = {"imsl": package, "lightning": lightning, "torch": torch, "find_runs": find_runs, "Example": Example}
    return libraries | {"quick": quick(), "runs": train("trainer.max_steps=1").path.parent}


@pytest.mark.parametrize("module", modules_with(">>>"))
def test_the_examples_run(module, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(module), extraglobs=names)
    assert attempted and not failed
