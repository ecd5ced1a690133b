"""Follows docs/extending.md: writes its files, and runs its commands on a tiny model."""

import re
import shlex
from pathlib import Path

import pytest

from imsl.core.errors import InputError
from imsl.core.runs import find_runs
from imsl.core.saved import SavedModel

GUIDE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")


def test_the_guide(imsl, quick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name, content in re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", GUIDE, re.DOTALL | re.MULTILINE):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    commands = [shlex.split(line)[1:] for line in re.findall(r"```bash\n(.*?)\n```", GUIDE)]
    for command in commands:
        assert imsl(*command, *quick("trainer.max_steps=1")) == 0

    runs = find_runs(Path("runs"))
    assert [run.config["loss"]["temperature"] for run in runs if "loss=pointwise" in run.record["name"]] == [1, 2]
    (contrast,) = (run for run in runs if "head=contrast" in run.record["name"])
    with pytest.raises(InputError, match=r"my_head\.ContrastHead.*trust_code=true"):
        SavedModel.open(contrast.path)
    (perturbed,) = (run for run in runs if run.config["study"] == "context")
    cut = [p.details for p in perturbed.predictions("test.drop_ending")]
    assert cut and all(row["spans"][0][-1][1] == len(row["texts"][0]) for row in cut)

    Path("my_head.py").write_text(Path("my_head.py").read_text() + "# edited\n")
    assert imsl(*commands[1], *quick("trainer.max_steps=1")) == 0
    assert len(find_runs(Path("runs"))) == len(runs) + 1
