from pathlib import Path

from imsl.config.composition import key_of
from imsl.config.schema import DataConfig
from imsl.data.files import write_json
from imsl.data.outputs import remember, require_replaceable
from imsl.diagnosis.audit import Audit, read_cases
from imsl.errors import InputError
from imsl.jobs.compose import Composer
from imsl.report.publish import is_report, publish


def run(composer: Composer) -> None:
    config = composer.single()
    output = Path(config["output"]).expanduser()
    if output.exists() and not output.is_dir():
        raise InputError(f"output: {output} is a file. Name a folder.")
    require_replaceable([output / name for name in ("audit.json", "report.md", "index.html")], is_report(output))
    print("Reading the data.", flush=True)
    cases = read_cases(DataConfig.of(config["data"]), [*map(key_of, composer.invocation.overrides)])
    print(f"Checking {sum(map(len, cases.splits.values())):,} rows, and training the baselines.", flush=True)
    audit = Audit.of(cases)
    page = publish([audit.exhibit()], output, f"Audit of {audit.data}")
    write_json(output / "audit.json", audit.as_json())
    remember([output / "audit.json"])
    print(f"{len(audit.findings)} findings. Page: {page}. Data: {output / 'audit.json'}")
