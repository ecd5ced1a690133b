import gc
import itertools
import os
import re
from functools import cache
from pathlib import Path

import pytest

from imsl.data.runs import find_runs
from tests import library_caches

# Runs that the tests compare must add up their floats in the same order, whatever their number of ranks.
os.environ["OMP_NUM_THREADS"] = "1"
# Hydra makes many short-lived objects. At the default of 700, looking for garbage takes a twentieth of the tests' time.
gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test reads the user's cache or W&B login, or goes online with them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IMSL_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("NETRC", str(tmp_path_factory.mktemp("home") / "netrc"))
        for name in [name for name in os.environ if name.startswith("WANDB_")]:
            patch.delenv(name)
        patch.setenv("WANDB_CONFIG_DIR", str(tmp_path_factory.mktemp("wandb")))
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        yield


@pytest.fixture(scope="session", autouse=True)
def cached_libraries():
    with pytest.MonkeyPatch.context() as patch:
        library_caches.install(patch)
        yield


@pytest.fixture(scope="module", autouse=True)
def figures_are_rendered_by_the_tests_of_reports(request):
    """The other tests plot their figures too, but leave the files empty. Rendering takes longer than a small job."""
    with pytest.MonkeyPatch.context() as patch:
        if not re.search("report|exhibits|browser", request.module.__name__):
            patch.setattr("matplotlib.figure.Figure.draw_without_rendering", lambda _: None)
            patch.setattr("matplotlib.figure.Figure.savefig", _save_empty_figure)
        yield


def _save_empty_figure(_, file, **options):
    empty = b'<svg xmlns="http://www.w3.org/2000/svg"></svg>'
    file.write_bytes(empty) if isinstance(file, Path) else file.write(empty)


@pytest.fixture
def impatient(monkeypatch):
    """When a rank fails, the others get no time to close a W&B run."""
    monkeypatch.setattr("imsl.jobs.launch.SECONDS_TO_FAIL", 0.2)


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("IMSL_DATA"):
        pytest.skip("IMSL_DATA does not name a folder of the public corpora")
    return Path(os.environ["IMSL_DATA"])


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """`tiny_model("roberta")` is a model folder; see tests/tiny.py for the kinds."""

    @cache
    def folder(kind="bert", dropout=0.0):
        from tests.tiny import save_tiny_model

        return save_tiny_model(kind, tmp_path_factory.mktemp(kind), dropout)

    return folder


@pytest.fixture(scope="session")
def imsl():
    """`imsl("train", "seed=1")` is the command's exit status. One-rank jobs run in this process."""
    from imsl.cli.main import main
    from tests.in_process import jobs_in_this_process

    def run(*arguments):
        with jobs_in_this_process():
            return main([str(argument) for argument in arguments])

    return run


@pytest.fixture
def without_pages(monkeypatch):
    """`imsl probe` draws no report, which takes most of the time of a small one."""
    monkeypatch.setattr("imsl.cli.probe.publish", lambda *_: None)


@pytest.fixture(scope="session")
def quick(tiny_model):
    """`quick(*overrides)`: those overrides on top of a tiny BERT on the CPU, at demo scale, without W&B."""
    from imsl.jobs.overrides import merged

    def overrides(*given):
        defaults = ["scale=demo", "logger=csv", "trainer.accelerator=cpu", "trainer.enable_progress_bar=false"]
        # The whole model with its own dropout, and the same arithmetic on every CPU.
        defaults += ["backbone.dropout=null", "trainer.precision=32-true", "backbone.kernels=default"]
        lines = [str(line) for line in given]
        has_own_tuning = (
            r"tuning.method=|data=(texts|pairs|narratives|impli|fnb|flute|magpie|snli)"
            r"|system=(bart|mistral|pier|majority|classifier|phrase|likelihood|server|probe|predictor)"
        )
        if not any(re.match(has_own_tuning, line) for line in lines):
            defaults.append("tuning.method=full")
        has_no_model = any(re.match("system=majority$|init=", line) for line in lines)
        model = [] if has_no_model else [f"backbone.name={tiny_model()}"]
        return merged(lines, defaults, model, lines)  # first, as a run's folder is named after the first overrides

    return overrides


@pytest.fixture(scope="session")
def train(imsl, quick, tmp_path_factory):
    """`train(*overrides)` is the finished Run of one quick job."""
    root, numbers = tmp_path_factory.mktemp("runs"), itertools.count()

    def run(*overrides):
        output = root / str(next(numbers))
        assert imsl("train", *quick(f"output={output}", *overrides)) == 0
        (found,) = (run for run in find_runs(output) if run.path.parent.name != "stages")
        return found

    return run
