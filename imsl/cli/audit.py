from pathlib import Path

from imsl.config.schema import DataConfig
from imsl.data.files import write_json
from imsl.diagnosis.audit import Audit, read_cases
from imsl.errors import InputError
from imsl.jobs.compose import Composer
from imsl.report.publish import publish


def run(composer: Composer) -> None:
    config = composer.single()
    output = Path(config["output"]).expanduser()
    if output.exists() and not output.is_dir():
        raise InputError(f"output: {output} is a file. Name a folder.")
    audit = Audit.of(read_cases(DataConfig.of(config["data"])))
    write_json(output / "audit.json", audit.as_json())
    page = publish([audit.exhibit()], output, f"Audit of {audit.data}")
    print(f"{len(audit.findings)} findings. Page: {page}. Data: {output / 'audit.json'}")
