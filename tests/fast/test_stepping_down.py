"""A fast path that fails costs speed and one line, never the job or its result."""

import pytest
import torch

from imsl.cli.main import main
from imsl.data.runs import find_runs
from imsl.fast.paths import override_for
from tests.fast.faults import FAULTY_TASK
from tests.systems import margins, tuned_by

pytestmark = pytest.mark.usefixtures("impatient")
JOB = ("head.dropout=0", "evaluate=[dev]", "trainer.max_steps=6", "optimizer.lr=1e-3")
PLAIN = ("execution=padded", "backbone.kernels=default", "backbone.cache_gb=0")
NEEDS = {
    "cached layers": tuned_by("top"),
    "oneDNN": ["backbone.kernels=onednn"],
    "bfloat16": ["trainer.precision=bf16"],
}


@pytest.fixture(scope="module")
def plain(train):
    return {method: margins(train(*JOB, *PLAIN, *tuned_by(method))) for method in ("full", "top")}


@pytest.fixture
def broken_job(quick, tmp_path):
    def overrides(path, fault, *more):
        fault = [FAULTY_TASK, f"+broken='{path}'", f"+fault={fault}", *NEEDS.get(path, ())]
        return quick(*JOB, "backbone.kernels=default", *fault, f"output={tmp_path}", *more)

    return overrides


@pytest.mark.parametrize(
    ("path", "ranks", "fault", "left"),
    [
        ("compiled graph", 1, "error", ["packed", "graph"]),
        ("graph", 1, "mismatch", ["packed"]),
        ("graph", 2, "crash", ["packed"]),
        ("packed", 1, "crash", []),
        ("packed", 2, "error", []),
        ("cached layers", 1, "mismatch", ["packed"]),
        ("oneDNN", 2, "mismatch", ["packed"]),
        ("bfloat16", 1, "mismatch", ["packed"]),
    ],
)
def test_training_ends_with_the_plain_result_and_one_line(broken_job, plain, tmp_path, capfd, path, ranks, fault, left):
    assert main(["train", *broken_job(path, fault, f"trainer.devices={ranks}")]) == 0
    (run,) = find_runs(tmp_path)
    torch.testing.assert_close(margins(run), plain[run.config["tuning"]["method"]], atol=1e-5, rtol=1e-3)
    assert (list(run.record["fast_paths"]), list(run.record["failed_fast_paths"])) == (left, [path])
    printed = capfd.readouterr()
    (line,) = [line for line in printed.out.splitlines() if "fast path" in line]
    cause = {"error": "RuntimeError: an injected fault)", "mismatch": "differed from", "crash": "SIGKILL"}[fault]
    assert f"'{path}'" in line and cause in line and override_for(path) in line
    assert "Traceback" not in printed.err and not list(tmp_path.rglob(".draft-*"))


def test_a_fault_in_the_plain_path_fails_the_job_with_its_own_error(broken_job, capfd):
    assert main(["train", *broken_job("padded", "error", "trainer.devices=2")]) == 1
    printed = capfd.readouterr()
    assert "an injected fault" in printed.err and "the plain path gave RuntimeError" in printed.out


def test_the_doctor_reports_the_machine_and_each_trial(imsl, capsys):
    assert imsl("doctor", "trainer.accelerator=cpu", "trainer.precision=32", "backbone.kernels=onednn") == 0
    lines = {line[:16].strip() for line in capsys.readouterr().out.splitlines() if "works (" in line}
    assert lines == {"oneDNN", "packed", "cached layers"}


@pytest.mark.parametrize(
    ("path", "status", "verdict"), [("packed", 0, "less than full speed"), ("padded", 1, "does not")]
)
def test_the_doctor_fails_only_where_training_does(broken_job, capfd, path, status, verdict):
    assert main(["doctor", *broken_job(path, "error")]) == status
    printed = capfd.readouterr().out
    assert verdict in printed.splitlines()[-1]
    assert {"Versions", "Driver", "Compiler", "Memory", "W&B"} < {line[:10].strip() for line in printed.splitlines()}
