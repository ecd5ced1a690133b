"""A digest of the code behind a job, so that an edit to it is noticed and other edits are not."""

import ast
import importlib.util
import inspect
import site
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from imsl.aliases import STUDIES
from imsl.config.targets import import_target
from imsl.data.files import file_digest, fingerprint

PROJECT = ("imsl", "context_probe")
# Of this project: the studies, and the shared parts of encodings, heads and repairs. The rest only carries these out.
DECIDING = (
    *{record.partition(".study.")[0] for record in STUDIES.values()},
    *("imsl.prompting", "imsl.data.tokens", "imsl.data.fields", "imsl.data.division"),
    *("imsl.models.nli", "imsl.models.heads", "imsl.models.logits", "imsl.training.own_head"),
    *("imsl.training.repairs", "imsl.training.context_data", "imsl.data.context", "imsl.data.probabilities"),
)
LIBRARIES = ("torch", "lightning", "transformers")  # run.json has their versions


def code_digest(targets: Iterable[str]) -> str:
    """Of the modules that define `targets`, and of what those import from a study, a plugin or the user's folders."""
    digests: dict[str, str] = {}
    waiting = [name for target in targets for name in _defining_modules(target)]
    plugins, seen = {name.partition(".")[0] for name in waiting}, set(waiting)
    while waiting:
        name = waiting.pop()
        if _counts(name, plugins) and (file := _file_of(name)):
            digests[name], imports = _read(name, file)
            waiting += imports - seen
            seen |= imports
    return fingerprint(digests)


def _defining_modules(target: str) -> list[str]:
    """Where it is defined, and where it is named: an object, such as a partial function, is made there."""
    owner = target.rpartition(".")[0]
    modules = [inspect.getmodule(found := import_target(target))]
    if not (inspect.isclass(found) or inspect.isroutine(found)):
        modules.append(inspect.getmodule(import_target(owner)))
    return [module.__name__ for module in modules if module]


def _counts(name: str, plugins: set[str]) -> bool:
    package = name.partition(".")[0]
    if package in PROJECT:
        return any(f"{name}.".startswith(f"{deciding}.") for deciding in DECIDING)
    if package in LIBRARIES or not (file := _file_of(name)):
        return False
    return package in plugins or not any(map(file.resolve().is_relative_to, _library_folders()))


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
    return fingerprint(_meaning(tree)), [
        node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)
    ]


def _imports(statements: Iterable[ast.Import | ast.ImportFrom], package: str) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        else:
            above = package.split(".")[: len(package.split(".")) + 1 - node.level] if node.level else []
            source = ".".join(filter(None, [*above, node.module]))
            inner = (f"{source}.{alias.name}" for alias in node.names)
            yield from (name if _file_of(name) else source for name in inner)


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
