from dataclasses import replace
from pathlib import Path

from imsl.config.composition import key_of
from imsl.config.schema import DataConfig
from imsl.data.files import write_json
from imsl.data.outputs import require_replaceable
from imsl.data.tables.writing import write_table
from imsl.diagnosis.audit import Audit, read_cases
from imsl.diagnosis.audit_page import ROWS_FILE, AuditPage
from imsl.errors import InputError
from imsl.jobs.compose import Composer
from imsl.report.publish import is_report, publish


def run(composer: Composer) -> None:
    config = composer.single()
    for key in map(key_of, composer.invocation.overrides):
        if key.partition(".")[0] not in ("data", "scale", "output", "shape"):
            raise InputError(f"{key} has no effect: an audit only reads the data. The keys that apply: data, output.")
    output = Path(config["output"]).expanduser()
    if output.exists() and not output.is_dir():
        raise InputError(f"output: {output} is a file. Name a folder.")
    names = "audit.json", ROWS_FILE, "report.md", "index.html"
    require_replaceable([output / name for name in names], is_report(output))
    print("Reading the data.", flush=True)
    cases = read_cases(DataConfig.of(config["data"]), [*map(key_of, composer.invocation.overrides)])
    print(f"Checking {sum(map(len, cases.splits.values())):,} rows, and training the baselines.", flush=True)
    audit = Audit.of(cases)
    shown = AuditPage(audit, cases.parts)
    files = {
        ROWS_FILE: lambda path: write_table(path, *shown.rows()),
        "audit.json": lambda path: write_json(path, audit.as_json()),
    }
    page = publish([replace(shown.exhibit(), files=files)], output, f"Audit of {audit.data}")
    print(f"Page: {page}. Beside it, audit.json has the findings and {ROWS_FILE} their rows.")
