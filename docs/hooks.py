"""MkDocs hooks that write the reference from the commands' help, the comments in conf/ and the docstrings."""

import re
import tomllib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import griffe
import yaml

from imsl.report.markdown import text

ROOT = Path(__file__).parents[1]
CONF = ROOT / "conf"


class FencedExamples(griffe.Extension):
    """Markdown would take a doctest for a quotation."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", obj.docstring.value)


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Fills in a line such as `<!-- reference: keys -->`."""
    parts = {"commands": commands, "keys": keys, "python": python}
    return re.sub(r"<!-- reference: (\w+) -->", lambda match: "\n\n".join(parts[match[1]]()), markdown)


def commands() -> Iterator[str]:
    for verb, about in tomllib.loads((ROOT / "imsl/cli/verbs.toml").read_text(encoding="utf-8")).items():
        examples = "\n".join(f"imsl {verb} {example}".strip() for example in about["examples"])
        yield f"## imsl {verb}\n\nUse it to {about['summary']}.\n\n```bash\n{examples}\n```"
        if (name := about.get("config", verb)) == "train":
            yield "It takes [the keys of a job](keys.md)."
        else:
            yield table(CONF / f"{name}.yaml")


def keys() -> Iterator[str]:
    yield f"## Every job\n\n{table(CONF / 'train.yaml')}"
    for group in sorted(folder for folder in CONF.iterdir() if folder.is_dir()):
        yield f"## {group.name}"
        for file in sorted(group.glob("*.yaml")):
            yield f"### {group.name}={file.stem}\n\n{description(file)}\n\n{table(file)}"


def python() -> Iterator[str]:
    """Each name that a module lists in its `__all__`."""
    files = [file for package in ("imsl", "context_probe") for file in (ROOT / package).rglob("*.py")]
    for file in sorted(files, key=lambda file: (file.name != "__init__.py", len(file.parts), file)):
        if "\n__all__ = " not in file.read_text(encoding="utf-8"):
            continue
        module_name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        module = import_module(module_name)
        for name in module.__all__:
            found = getattr(module, name)
            options = f"    options: {{heading: {module_name}.{name}, toc_label: {name}}}"
            yield f"::: {found.__module__}.{found.__qualname__}\n{options}"


def description(file: Path) -> str:
    """The comment at the top of a config."""
    top = re.match(r"(#.*\n)*", file.read_text(encoding="utf-8"))
    return text(re.sub(r"# @package.*|^# ?|`", "", top[0] if top else "", flags=re.MULTILINE))


def table(file: Path) -> str:
    """Each key of a config with its value and its comment, after the choices that the file makes."""
    source = file.read_text(encoding="utf-8")
    lines, group = source.splitlines(), file.parent.name
    prefix = "" if file.parent == CONF or "@package _global_" in source else f"{group}."

    def rows(node: yaml.Node | None, path: str) -> Iterator[str]:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value == "defaults":
                continue
            if isinstance(value, yaml.MappingNode) and value.value and not value.flow_style:
                yield from rows(value, f"{path}{key.value}.")
            else:
                default = " ".join(source[value.start_mark.index : value.end_mark.index].split())
                comment = lines[key.start_mark.line].partition(" # ")[2].replace("`", "")
                shown = "required" if default == "???" else f"`{default}`"
                yield f"| `{path}{key.value}` | {shown} | {text(comment)} |"

    choices = [
        f"`{name.split()[-1].lstrip('/')}={choice}`"
        for entry in (yaml.safe_load(source) or {}).get("defaults", ())
        for name, choice in (entry.items() if isinstance(entry, dict) else ())
        if choice
    ]
    found = list(rows(yaml.compose(source), prefix))
    chosen = f"It chooses {', '.join(choices)}.\n\n" if choices else ""
    return chosen + ("\n".join(["| Key | Default | Meaning |", "|---|---|---|", *found]) if found else "")
