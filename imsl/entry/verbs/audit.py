from pathlib import Path

from imsl.core.errors import InputError
from imsl.core.files import write_json
from imsl.entry.compose import Composer

CONFIG = "audit"


def run(composer: Composer) -> int:
    config = composer.single()
    output = Path(str(config["output"])).expanduser()
    if output.exists() and not output.is_dir():
        raise InputError(f"output: {output} is a file. Name a folder.")

    from imsl.audit.cases import read_cases

    cases = read_cases(config["data"])

    from imsl.audit.result import Audit
    from imsl.report.publish import publish

    audit = Audit.of(cases)
    write_json(output / "audit.json", audit.as_json())
    page = publish([audit.exhibit()], output, f"Audit of {audit.data}")
    print(f"{len(audit.findings)} findings. Page: {page}. Data: {output / 'audit.json'}")
    return 0
