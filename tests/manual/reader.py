"""Does what a reader of the manual does: saves its files, types its commands and runs its Python."""

import contextlib
import io
import runpy
import shlex
import subprocess
from pathlib import Path

from imsl.data.files import forget_reads
from tests.manual.pages import ROOT, blocks_of

# What stands in for each model that the manual's commands load, by its kind in tests/tiny.py.
TINY_MODELS = {
    "cross-encoder/nli-deberta-v3-base": "deberta-nli-3",
    "cross-encoder/nli-deberta-v3-small": "deberta-nli-3",
    "distilbert/distilbert-base-uncased": "bert-3",
    "distilbert/distilgpt2": "gpt2-3",
    "facebook/bart-base": "bart",
    "facebook/bart-large-mnli": "bart-mnli",
    "google/bert_uncased_L-2_H-128_A-2": "bert-3",
    "google/flan-t5-small": "t5",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "llama",
    "sentence-transformers/all-MiniLM-L6-v2": "bert-3",
    "sentence-transformers/all-mpnet-base-v2": "bert-3",
}
RUN_BY_CI = (["make", "install"], ["make", "test"])


class Reader:
    """Follows pages in `folder`, which has the example files.

    A model's id can also name a folder, so `models` puts tiny ones under those ids. Since they would learn nothing,
    their training is cut short. Otherwise the commands run as they are typed.
    """

    def __init__(self, imsl, patch, folder, models):
        self.imsl, self.patch, self.models = imsl, patch, models
        self.names = {}  # of the Python blocks, which build on each other
        self.printed = ""  # by the last block of commands
        patch.setenv("WANDB_MODE", "disabled")
        (folder / "docs").symlink_to(ROOT / "docs")
        self.enter(folder)
        self.type(["python", "docs/make_examples.py"])

    def enter(self, folder):
        self.patch.chdir(folder)
        forget_reads()  # a model's id may have named a tiny one in the last folder
        for name, tiny in self.models.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).symlink_to(tiny)

    def follow(self, page):
        for block in blocks_of(page):
            self.do(block)

    def do(self, block):
        if block.file:
            Path(block.file).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file).write_text(block.code)
        elif block.language == "bash":
            self.printed = "" if block.is_marked else "".join(map(self.type, block.commands))
        elif block.language == "python":
            exec(block.code, self.names)
        elif block.language == "text":
            assert block.code.split() and " ".join(block.code.split()) in " ".join(self.printed.split())
        else:
            assert block.language in ("csv", "latex"), "test_guides.py checks no other kind of block"

    def type(self, words):
        """Runs one command, and returns what it has printed."""
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed):
                self._run(words)
        finally:
            print(printed.getvalue())  # for the report of a failed test
        return printed.getvalue()

    def _run(self, words):
        match words:
            case ["make", _] if words in RUN_BY_CI:
                assert shlex.join(words) in (ROOT / ".ci/run").read_text().splitlines()
            case ["make", *arguments]:
                recipe = ["make", "--just-print", "--silent", "--assume-old=install", *arguments]
                line = subprocess.run(recipe, cwd=ROOT, check=True, capture_output=True, text=True).stdout
                self._run(shlex.split(line.removeprefix(".venv/bin/")))
            case ["source", ".venv/bin/activate"]:
                pass  # the tests run in it
            case ["mkdir", folder]:
                Path(folder).mkdir()
            case ["cd", folder]:
                self.enter(folder)
            case ["export", "PYTHONPATH=."]:
                self.patch.syspath_prepend(Path.cwd())
            case ["python", "run.py", *arguments]:
                self._run(["imsl", "train", *arguments])
            case ["python", script]:
                runpy.run_path(script, run_name="__main__")
            case ["imsl", *arguments]:
                assert self._status_of(arguments) == 0, shlex.join(words)
            case _:
                raise AssertionError(f"No test runs `{shlex.join(words)}`, and its block is not marked.")

    def _status_of(self, arguments):
        has_ready_made_models = any(word.startswith("models=") for word in arguments)
        if self.models and arguments[0] in ("train", "reproduce", "diagnose") and not has_ready_made_models:
            arguments = [*arguments, "trainer.max_steps=3"]
        try:
            return self.imsl(*arguments)
        except SystemExit as stop:  # after --help
            return stop.code
