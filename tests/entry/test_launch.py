"""Jobs fork from one import of the libraries, unless CUDA would then fail."""

import os
import subprocess
import sys

import pytest

# Stands in for a machine with a GPU. A fork server's imports may have started CUDA, which its forks then cannot use.
MACHINE = """
import os, sys

if "multiprocessing.forkserver" in " ".join(sys.orig_argv):
    import imsl.entry.preload, torch

    def init():
        if os.environ["CUDA_STARTED_ON_IMPORT"] == "True":
            raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")

    torch.cuda.device_count, torch.cuda.init = lambda: 1, init
"""
COMMAND = "import os; from imsl.entry import launch; print(launch.call('os:getppid') != os.getpid())"


@pytest.mark.parametrize("started", [False, True])
def test_a_process_is_forked_only_where_cuda_works_in_a_fork(tmp_path, started):
    (tmp_path / "sitecustomize.py").write_text(MACHINE)
    search = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": search, "CUDA_STARTED_ON_IMPORT": str(started)}
    forked = subprocess.run([sys.executable, "-c", COMMAND], env=environment, capture_output=True, text=True)
    assert (forked.stdout.strip(), forked.stderr) == (str(not started), "")
