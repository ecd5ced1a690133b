"""A command that is killed while it writes leaves no draft."""

import os
import signal
import subprocess
import sys
import time

from imsl.data.files import write_text
from imsl.data.outputs import replacing

WRITER = """
import sys, time
from pathlib import Path
from imsl.data.outputs import replacing

with replacing(Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print("writing", flush=True)
    time.sleep(60)
"""


def test_the_draft_goes_when_the_whole_process_group_is_killed(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "my $(output).csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as writer:
        assert writer.stdout.readline() == b"writing\n"
        assert len(list(tmp_path.iterdir())) == 1
        os.killpg(writer.pid, signal.SIGKILL)
    deadline = time.monotonic() + 20
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert list(tmp_path.iterdir()) == []


def test_the_next_command_removes_the_drafts_of_its_own_output_alone(tmp_path):
    others = {".draft-0a1b2c3d-other-out", ".draft-notes-out"}
    for name in (".draft-0a1b2c3d-out/model.json", ".draft-00000000-out", *others):
        write_text(tmp_path / name, "half")
    with replacing(tmp_path / "out") as draft:
        draft.write_text("whole")
    assert {path.name for path in tmp_path.iterdir()} == {"out", *others}
