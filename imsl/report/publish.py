"""Print exhibits and write them out as files and one page."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from imsl.data.files import atomic, write_text
from imsl.data.outputs import discard, remember, remove_drafts_of, require_replaceable, taking_turns
from imsl.errors import InputError
from imsl.report import figures, latex, markdown, page, tables, terminal
from imsl.report.exhibit import Exhibit
from imsl.report.leftovers import earlier_files, figure_files, is_report, table_files
from imsl.report.outline import Outline

__all__ = ["publish"]

PIPED_WIDTH = 120


def publish(exhibits: Sequence[Exhibit], output: str | Path, title: str) -> Path:
    """Write `exhibits` under `output`, print their summary, and return the page.

    It replaces or deletes all files of an earlier report, and refuses if one of them has been edited or if a file of
    the user's is in the way. The user's other files in `output` are left alone.

    Args:
        exhibits: In the order of the page.
        output: A folder.
        title: Of the page.

    >>> from imsl.report.exhibit import Exhibit
    >>> from imsl.report.publish import publish
    >>> publish([Exhibit("mine", "My exhibit", "Two runs.")], "report", "My runs").name
    <BLANKLINE>
    My exhibit
    Two runs.
    'index.html'
    """
    file = write_report(exhibits, Path(output).expanduser(), title)
    print_report(exhibits)
    return file


def print_report(exhibits: Sequence[Exhibit]) -> None:
    """`publish`, without the files."""
    terminal.show(exhibits, Console(width=shutil.get_terminal_size((PIPED_WIDTH, 24)).columns))


def write_report(exhibits: Sequence[Exhibit], output: Path, title: str) -> Path:
    """`publish`, without the printing."""
    outline = Outline(title, exhibits)
    files = _files_of(outline, output)
    with taking_turns(output):
        stale = [file for file in earlier_files(output) if file not in files]
        require_replaceable([*files, *stale], is_report(output), backups_in=output)
        try:
            discard(stale)
            remove_drafts_of([*files, *stale])
            _write_files(outline, output)
        except OSError as error:
            raise InputError(f"output: cannot write to {output} ({error.strerror}). Choose another folder.") from error
        finally:
            remember(files)
    return output / "index.html"


def _files_of(outline: Outline, output: Path) -> list[Path]:
    files = [output / "report.md", output / "index.html"]
    for exhibit in outline.exhibits:
        for table in exhibit.all_tables:
            files += table_files(output, exhibit.stem(table))
    for stem in outline.figures:
        files += figure_files(output, stem)
    return files + [output / name for name in outline.files]


def _write_files(outline: Outline, output: Path) -> None:
    for exhibit in outline.exhibits:
        _write_tables(exhibit, output / "tables")
    pictures = {
        stem: figures.save(figure, exhibit.small_print, output / "figures", stem)
        for stem, (figure, exhibit) in outline.figures.items()
    }
    for name, write in outline.files.items():
        with atomic(output / name) as draft:
            write(draft)
    write_text(output / "report.md", markdown.report_file(outline))
    write_text(output / "index.html", page.page_file(outline, output, pictures))


def _write_tables(exhibit: Exhibit, folder: Path) -> None:
    for table in exhibit.all_tables:
        stem = exhibit.stem(table)
        write_text(folder / f"{stem}.md", markdown.table_file(table, exhibit))
        write_text(folder / f"{stem}.tex", latex.table_file(table, exhibit))
        write_text(folder / f"{stem}.csv", tables.to_csv(table, exhibit.small_print))
