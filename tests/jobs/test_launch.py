"""Jobs fork from one import of the libraries, unless CUDA would then fail."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from imsl.errors import InputError
from imsl.training import hardware
from tests.systems import job_of

# Stands in for the libraries of a machine with a GPU. Their import may start CUDA, which a fork then cannot use.
MACHINE = """
import os, sys
from types import SimpleNamespace

def init():
    if os.environ["CUDA_STARTED_ON_IMPORT"] == "True":
        raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")

sys.modules["imsl.jobs.preload"] = SimpleNamespace()
sys.modules["imsl.training.hardware"] = SimpleNamespace(gpu_count=lambda: 1)
sys.modules["torch"] = SimpleNamespace(cuda=SimpleNamespace(init=init))
"""
SCRIPT = """
import os
from imsl.jobs import launch

print("started")
print("forked" if launch.call(os.getppid) != os.getpid() else "spawned")
"""


@pytest.mark.parametrize(
    ("started", "temporary", "way"), [(False, "", "forked"), (True, "", "spawned"), (False, "long" * 30, "spawned")]
)
def test_a_process_is_forked_only_where_that_works_and_needs_no_main_guard(tmp_path, started, temporary, way):
    (tmp_path / "sitecustomize.py").write_text(MACHINE)
    (tmp_path / "script.py").write_text(SCRIPT)
    search = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": search, "CUDA_STARTED_ON_IMPORT": str(started)}
    if temporary:  # too long for the socket of a fork server
        (tmp_path / temporary).mkdir()
        environment["TMPDIR"] = str(tmp_path / temporary)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], env=environment, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["started", way], "")


@pytest.fixture
def broken_gpu(monkeypatch):
    def ones(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(hardware, "gpu_count", lambda: 1)
    monkeypatch.setattr(hardware, "driver_version", lambda: "535.54")
    monkeypatch.setattr(torch, "ones", ones)
    hardware.require_working_gpu.cache_clear()


def test_a_gpu_that_cannot_run_a_kernel_is_named_with_its_driver_and_the_install_line(quick, broken_gpu):
    with pytest.raises(InputError, match=r"(?s)driver 535.54\): The NVIDIA driver .* too old.*pip install .*cu126"):
        job_of(quick("trainer.accelerator=auto"))


def test_a_job_on_the_cpu_sees_no_gpu(quick):
    assert job_of(quick()).environments == [{"CUDA_VISIBLE_DEVICES": ""}]


def test_the_precision_suits_the_cards_that_the_job_uses(quick, monkeypatch):
    config = job_of(quick()).config
    monkeypatch.setattr(hardware, "gpu_count", lambda: 2)
    monkeypatch.setattr(hardware, "require_working_gpu", lambda _: None)
    monkeypatch.setattr(hardware, "has_flash_attention", lambda index: index == 1)
    asked = ({"trainer": {"accelerator": "gpu", "devices": devices}} for devices in ([0], [1], 2))
    assert [hardware.resolve(config.replace(keys)).trainer.precision for keys in asked] == [
        "16-mixed",
        "bf16-mixed",
        "16-mixed",
    ]


@pytest.mark.parametrize(
    ("cards", "build"),
    [("580.65, 9.0", ""), ("535.54, 8.0", "cu126"), ("580.65, 9.0\\n580.65, 7.0", "cu126"), (None, "cpu")],
)
def test_make_installs_the_build_of_torch_that_the_machine_can_run(tmp_path, cards, build):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '{cards}\\n'\nexit {int(cards is None)}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    command = ["make", "--dry-run", "install", f"VENV={tmp_path / 'venv'}"]
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(command, env=environment, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert f"build={build};" in done.stdout
