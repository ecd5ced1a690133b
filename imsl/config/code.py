"""A digest of the code behind a job, which counts in its id.

A user's own code counts by its syntax tree, so that an edit to it gives a new job. This project's code does not, or
every upgrade would strand the stored runs. A built-in part counts by its `results_version`, a class attribute that is
1 unless it is given, and that is raised by hand when the part's results change.

Stored ids hold a digest for each built-in module. `built_in_code.json` has those digests as constants, and is never
regenerated. A built-in part that is not listed there needs no entry.
"""

import ast
import importlib.util
import inspect
import json
import site
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from imsl.config.targets import import_target
from imsl.data.files import file_digest, fingerprint
from imsl.data.migrations import first_name

PROJECT = ("imsl", "context_probe")
LIBRARIES = ("torch", "lightning", "transformers")  # run.json has their versions
BUILT_IN = json.loads(Path(__file__).with_name("built_in_code.json").read_text(encoding="utf-8"))


def code_digest(targets: Iterable[str], is_choice: bool = True) -> str:
    """Of the modules that define `targets`, and of what those import from a plugin or from the user's folders.

    `is_choice` is the shape of the job's data, by which `first_name` tells what a built-in part was called.
    """
    digests: dict[str, str] = {}
    waiting: list[str] = []
    for target in targets:
        stored_as = first_name(target, is_choice)
        built_in_module = BUILT_IN["targets"].get(stored_as)
        waiting += [built_in_module] if built_in_module else _defining_modules(target)
        version = getattr(import_target(target), "results_version", 1)
        if version != 1:
            digests[f"version of {stored_as}"] = str(version)

    plugins = {_package_of(name) for name in waiting}
    seen = set(waiting)
    while waiting:
        name = waiting.pop()
        if name in BUILT_IN["modules"]:
            digests[name] = BUILT_IN["modules"][name]["digest"]
            imports = set(BUILT_IN["modules"][name]["imports"])
        elif file := _users_file(name, plugins):
            digests[name], imports = _read(name, file)
        else:
            continue
        waiting += imports - seen
        seen |= imports
    return fingerprint(digests)


def _defining_modules(target: str) -> list[str]:
    """Where it is defined, and where it is named: an object, such as a partial function, is made there."""
    found = import_target(target)
    modules = [inspect.getmodule(found)]
    if not (inspect.isclass(found) or inspect.isroutine(found)):
        owner = target.rpartition(".")[0]
        modules.append(inspect.getmodule(import_target(owner)))
    return [module.__name__ for module in modules if module]


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _users_file(module: str, plugins: set[str]) -> Path | None:
    """The module's source, if it belongs to one of the packages `plugins`, or to no installed library."""
    package = _package_of(module)
    if package in PROJECT or package in LIBRARIES:
        return None
    file = _file_of(module)
    if file is None or package in plugins:
        return file
    is_installed = any(file.resolve().is_relative_to(folder) for folder in _library_folders())
    return None if is_installed else file


@cache
def _library_folders() -> list[Path]:
    folders = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
    return [Path(folder).resolve() for folder in folders]


def _file_of(name: str) -> Path | None:
    """Without importing anything."""
    package, *inner = name.split(".")
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return None
    if spec is None or not inner:
        return Path(spec.origin) if spec and spec.origin and spec.has_location else None
    places = (Path(folder, *inner) for folder in spec.submodule_search_locations or ())
    return next((f for place in places for f in (place / "__init__.py", place.with_suffix(".py")) if f.is_file()), None)


def _read(name: str, file: Path) -> tuple[str, set[str]]:
    """A module's digest, and the modules that it imports anywhere, also inside a function."""
    try:
        digest, statements = _parsed(file.read_bytes())
    except (SyntaxError, ValueError):  # compiled, or never imported
        return file_digest(file), set()
    return digest, set(_imports(statements, name if file.name == "__init__.py" else name.rpartition(".")[0]))


@lru_cache(maxsize=1024)
def _parsed(source: bytes) -> tuple[str, list[ast.Import | ast.ImportFrom]]:
    tree = ast.parse(source)
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    for statement in statements:
        if isinstance(statement, ast.ImportFrom):
            _undo_move(statement)
    return fingerprint(_meaning(tree)), statements


def _undo_move(statement: ast.ImportFrom) -> None:
    """Names the module that a built-in part first had, so that a user who follows its move keeps their runs."""
    name = statement.names[0].name
    first_module, _, name_then = first_name(f"{statement.module}.{name}", is_choice=True).rpartition(".")
    if statement.module and name_then == name:
        statement.module = first_module


def _imports(statements: Iterable[ast.Import | ast.ImportFrom], package: str) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        else:
            above = package.split(".")[: len(package.split(".")) + 1 - node.level] if node.level else []
            source = ".".join(filter(None, [*above, node.module]))
            inner = (f"{source}.{alias.name}" for alias in node.names)
            yield from (name if _is_module(name) else source for name in inner)


def _is_module(name: str) -> bool:
    if _package_of(name) in PROJECT:
        return name in BUILT_IN["modules"]
    return _file_of(name) is not None


def _meaning(node: Any) -> Any:
    """A syntax tree without docstrings and error messages. Empty fields are left out, as Pythons differ in them."""
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Raise):
        return "raise"
    if isinstance(node, ast.AST):
        return [
            type(node).__name__,
            {key: _meaning(value) for key, value in ast.iter_fields(node) if value not in (None, [])},
        ]
    return repr(node)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
