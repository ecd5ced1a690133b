"""What a release's programs import, and what its configs name, is still there with the same arguments and defaults.

`imports-VERSION.json` holds `signature()` of each name, and `jobs-VERSION.json` the stored config, id and saved weights
of one run of each system, as that release gave them. Neither is ever regenerated.
"""

import inspect
import json
import shutil
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
from safetensors import safe_open

from imsl.core.runs import find_runs, write_config
from imsl.data.stored_default import stored_default

HERE = Path(__file__).parent


def released(kind):
    """By name and release, since a later release lists a name again if it has gained arguments."""
    found = {file.stem.partition("-")[2]: json.loads(file.read_text()) for file in sorted(HERE.glob(f"{kind}-*.json"))}
    return {f"{name}@{version}": value for version, own in found.items() for name, value in own.items()}


def signature(name):
    """Each parameter's name, kind and default. Where docs/upgrading.md gives a new default, it is the earlier one."""
    found = resolve_name(name)
    if inspect.isclass(found) and issubclass(found, Exception):
        return []
    parameters = inspect.signature(found).parameters.values()
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(stored_default(p))] for p in parameters]


@pytest.mark.parametrize(("name", "parameters"), released("imports").items(), ids=released("imports"))
def test_a_call_that_worked_still_means_the_same(name, parameters):
    present = signature(name.partition("@")[0])
    by_position = [parameter for parameter in parameters if parameter[1] == "POSITIONAL_OR_KEYWORD"]
    assert present[: len(by_position)] == by_position
    assert all(parameter in present for parameter in parameters)
    assert all(default is not None for *_, default in (p for p in present if p not in parameters))


def test_an_old_module_is_the_new_one_and_not_a_copy():
    assert import_module("imsl.core.errors").InputError is import_module("imsl").InputError
    with pytest.raises(ModuleNotFoundError):
        import_module("imsl.core.no_such_module")


@pytest.mark.parametrize("job", released("jobs").values(), ids=released("jobs"))
def test_a_stored_config_keeps_its_id_and_the_names_of_its_weights(imsl, job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(HERE / "format-1/backbone", "backbone")
    write_config(tmp_path, job["config"])
    assert imsl("train", "--config-path", tmp_path, "--config-name", "config", "output=runs") == 0
    (run,) = find_runs(Path("runs"))
    assert (run.record["id"], run.record["variant"]) == (job["id"], job["variant"])
    assert run.record["data"]["fingerprint"] == job["data"] and set(run.metrics) == set(job["metrics"])
    if job["weights"]:
        with safe_open(run.path / "checkpoints/model/model.safetensors", "pt") as saved:
            assert sorted(saved.keys()) == job["weights"].split()
