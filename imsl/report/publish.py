"""Print exhibits and write them out as files and one page."""

import base64
import hashlib
import shutil
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
from rich.console import Console

from imsl.data.files import write_text
from imsl.data.outputs import remember, require_replaceable
from imsl.errors import InputError
from imsl.report import figures, tables, terminal
from imsl.report.exhibit import Exhibit

PIPED_WIDTH = 120
PAGE_MARK = b"""content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-"""
# Users' text is escaped by Jinja in HTML, and by the functions of `tables` in the other formats.
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("imsl.report"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def publish(exhibits: Sequence[Exhibit], output: str | Path, title: str) -> Path:
    """Write `exhibits` under `output`, print them, and return the page. Other files in `output` are left alone.

    It replaces the files of an earlier report, and refuses to replace any that are the user's or have been edited.

    Args:
        exhibits: In the order of the page.
        output: A folder.
        title: Of the page.

    >>> publish([Exhibit("mine", "My exhibit", "Two runs.")], "report", "My runs").name
    <BLANKLINE>
    My exhibit
    Two runs.
    'index.html'
    """
    page = write_report(exhibits, Path(output).expanduser(), title)
    console = Console(width=shutil.get_terminal_size((PIPED_WIDTH, 24)).columns)
    for exhibit in exhibits:
        terminal.show(exhibit, console)
    return page


def write_report(exhibits: Sequence[Exhibit], output: Path, title: str) -> Path:
    """`publish`, without the printing."""
    paths = [output / name for name in ("report.md", "index.html", *_names(exhibits))]
    require_replaceable(paths, is_report(output), backups_in=output)
    try:
        for exhibit in exhibits:
            _write_files(exhibit, output)
        write_text(output / "report.md", render("report.md", title=title, exhibits=exhibits))
        write_text(output / "index.html", _page(exhibits, output, title))
    except OSError as error:
        raise InputError(f"output: cannot write to {output} ({error.strerror}). Choose another folder.") from error
    finally:
        remember(paths)
    return output / "index.html"


def is_report(folder: Path) -> bool:
    page = folder / "index.html"
    return page.is_file() and PAGE_MARK in page.read_bytes()


def _names(exhibits: Sequence[Exhibit]) -> Iterator[str]:
    for exhibit in exhibits:
        yield from (f"tables/{exhibit.stem(t)}.{ending}" for t in exhibit.all_tables for ending in ("md", "tex", "csv"))
        yield from (f"figures/{exhibit.stem(f)}.{ending}" for f in exhibit.figures for ending in figures.WITHOUT_DATES)


def _write_files(exhibit: Exhibit, output: Path) -> None:
    for table in exhibit.all_tables:
        stem = exhibit.stem(table)
        write_text(output / "tables" / f"{stem}.md", tables.to_markdown(table, exhibit.setting))
        write_text(output / "tables" / f"{stem}.tex", render("table.tex", table=table, exhibit=exhibit))
        write_text(output / "tables" / f"{stem}.csv", tables.to_csv(table, exhibit.setting))
    for figure in exhibit.figures:
        figures.save(figure, exhibit.setting, output / "figures", exhibit.stem(figure))


def render(name: str, /, **values: object) -> str:
    return TEMPLATES.get_template(name).render(tables=tables, **values)


def _page(exhibits: Sequence[Exhibit], output: Path, title: str) -> str:
    def embedded(name: str, media_type: str) -> str:
        return f"data:{media_type};base64,{base64.b64encode((output / name).read_bytes()).decode()}"

    # The page's policy lets this one script run, by its digest, and nothing else.
    script = (files("imsl.report") / "templates" / "explorer.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render("page.html", title=title, exhibits=exhibits, embedded=embedded, script=script, digest=digest)
