"""The rows that a job's model had been trained on before the job began."""

from pathlib import Path

from imsl.config.schema import JobConfig
from imsl.data.runs import RECORD, read_versioned
from imsl.data.trained_rows import RECORDS_ITS_ROWS, TRAINED_ROWS, TrainedRows
from imsl.errors import InputError
from imsl.inputs.job_data import digest_of
from imsl.models import pretrained
from imsl.models.saved import MODEL_FOLDER, SavedModel

NOT_KNOWN = TrainedRows(is_complete=False)


def rows_trained_on(start: SavedModel | None, config: JobConfig) -> TrainedRows:
    """`start` is the saved model that the job `config` evaluates or starts from, if it has one."""
    if start:
        return TrainedRows.read(start.folder) or _read_again(start, config)
    model = config.pinned(str(config.backbone.name))
    if not getattr(pretrained.load_config(model), RECORDS_ITS_ROWS, False):
        return TrainedRows()  # a model from elsewhere
    file = pretrained.file_of(model, TRAINED_ROWS)
    return (TrainedRows.read(Path(file).parent) if file else None) or NOT_KNOWN


def _read_again(saved: SavedModel, config: JobConfig) -> TrainedRows:
    """A model of an earlier release records no rows. Its config gives them again, if its data is unchanged."""
    trained = saved.config
    are_both_public = not (trained.data.is_users or config.data.is_users)
    if not trained.trainer.takes_steps or (are_both_public and trained.data.name != config.data.name):
        return TrainedRows()
    try:
        data = trained.task.create(trained.replace({"conditions": []}), saved).data
    except InputError:
        return NOT_KNOWN

    is_in_a_run = saved.folder.match(str(MODEL_FOLDER))
    record = read_versioned(saved.folder.parents[1] / RECORD) if is_in_a_run else {}
    fingerprint = record.get("data", {}).get("fingerprint")
    if fingerprint in (None, data.summary.fingerprint):
        is_verified = fingerprint is not None or not trained.data.is_users
        return TrainedRows(frozenset(map(digest_of, data.training_rows)), is_complete=is_verified and not trained.init)
    if config.only_evaluates and _place(config.data.path) == _place(trained.data.path):
        raise InputError(
            f"{data.summary.label} has changed since this model was trained on it, and the model has no record of its "
            "training rows, so they cannot be left out. Restore the data, train again, or give new rows as data.path."
        )
    return NOT_KNOWN


def _place(path: object) -> Path:
    return Path(str(path)).expanduser().resolve()
