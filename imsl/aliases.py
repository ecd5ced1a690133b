"""Names that users' programs and stored runs hold, and what they stand for. No other file knows an old name."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# None is a package that only holds other old names.
MODULES = {
    "imsl.core": None,
    "imsl.core.errors": "imsl.errors",
    "imsl.core.files": "imsl.data.files",
    "imsl.core.runs": "imsl.data.runs",
    "imsl.entry": None,
    "imsl.entry.cli": "imsl.cli.main",
    "imsl.entry.compose": "imsl.jobs.compose",
    "imsl.report.samples": "imsl.data.metrics",
}
# Short values of the key `study`. Any other study is named by the import path of its record.
STUDIES = {
    "abductive": "imsl.abductive.study.STUDY",
    "abductive_probe": "imsl.abductive.study.PROBE_STUDY",
    "choices": "imsl.abductive.study.CHOICES_STUDY",
    "context": "context_probe.study.STUDY",
    "texts": "context_probe.study.TEXTS_STUDY",
    "stage": "context_probe.study.STAGE_STUDY",
}


class _OldModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=MODULES[name] is None) if name in MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        if new_name := MODULES[module.__name__]:
            sys.modules[module.__name__] = import_module(new_name)


def install() -> None:
    sys.meta_path.append(_OldModules())
