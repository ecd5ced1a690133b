from pathlib import Path

from imsl.core.errors import InputError
from imsl.core.files import atomic
from imsl.core.tabular.writing import WRITERS
from imsl.entry import launch
from imsl.entry.compose import Composer
from imsl.entry.models import open_model
from imsl.entry.predicting.questions import open_input
from imsl.entry.predicting.survey import LABEL_LIST, survey

CONFIG = "predict"


def run(composer: Composer) -> int:
    config = composer.single()
    output = Path(str(config["output"])).expanduser()
    if output.suffix.lower() not in (*WRITERS, LABEL_LIST) or output.is_dir():
        raise InputError(f"output: {output} must be a file that ends in {', '.join(WRITERS)} or {LABEL_LIST}.")
    trained = open_model(config["model"], config["trust_code"]).config
    questions, reader, table = open_input(config, trained)
    if output.exists() and any(output.samefile(file) for file in table.files):
        raise InputError(f"output: {output} is the input. Name another file.")
    first_label = config["data"]["first_label"]
    if first_label is None and output.suffix.lower() != LABEL_LIST:
        first_label = trained["data"].get("first_label")
    found = survey(reader.records(table), questions, output, first_label)
    with atomic(output) as draft:
        notes = launch.call("imsl.entry.predicting.scoring:write_predictions", config, found, draft)
    if found.unread:
        notes.append(f"The model did not read these columns: {', '.join(found.unread)}.")
    counting = f" Predictions count from {found.first_label}." if found.has_options else ""
    print(f"Wrote {found.rows:,} rows to {output}.{counting}", *(f"Note: {note}" for note in notes), sep="\n")
    return 0
