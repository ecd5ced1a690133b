"""Every public name has a docstring, and every example in the source runs."""

import doctest
import io
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

import pytest

import imsl as package
from tests.in_process import jobs_in_this_process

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
def public_names():
    modules = map(import_module, modules_with("\n__all__ = "))
    things = [getattr(module, name) for module in modules for name in module.__all__]
    return {f"{thing.__module__}.{thing.__qualname__}" for thing in things}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The examples share it, so that the one job that several of them train is reused."""
    return tmp_path_factory.mktemp("examples")


@pytest.mark.parametrize("module", modules_with(">>>"))
def test_the_examples_run_and_those_of_public_names_can_be_pasted(module, public_names, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr("imsl.train", quietly(package.train))
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(import_module(module)):
        if {example.name, example.name.rpartition(".")[0]} & public_names:
            example.globs = {}
        with jobs_in_this_process():
            runner.run(example)
    assert runner.tries and not runner.failures


def quietly(function):
    """A job prints its progress, which the examples leave out."""

    def call(*arguments):
        with redirect_stdout(io.StringIO()):
            return function(*arguments)

    return call
