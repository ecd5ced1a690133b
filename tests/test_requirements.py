"""The bounds in pyproject.toml shut out the versions that are known to lack what we use."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.mark.parametrize(
    ("package", "too_old"), [("simplemma", "1.1.0"), ("wandb-workspaces", "0.4.1"), ("hydra-optuna-sweeper", "1.2.0")]
)
def test_a_version_that_does_not_work_is_not_allowed(package, too_old):
    lines = list(PROJECT["dependencies"])
    for extra in PROJECT["optional-dependencies"].values():
        lines += extra
    bounds = [requirement.specifier for requirement in map(Requirement, lines) if requirement.name == package]
    assert bounds and not any(too_old in bound for bound in bounds)
