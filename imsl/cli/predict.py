"""`imsl predict`: a model's answers to the rows of a file."""

from imsl.api import ready_made
from imsl.api.inputs import PredictConfig
from imsl.api.predicting import predict_file
from imsl.config.composition import key_of
from imsl.errors import InputError
from imsl.jobs.compose import Composer


def run(composer: Composer) -> None:
    """Writes the output file, and says what the user should know about it."""
    overrides = composer.invocation.overrides
    model_overrides = [line for line in overrides if ready_made.is_model_key(line)]
    request = PredictConfig.of(composer.single([line for line in overrides if line not in model_overrides]))

    config = None
    if ready_made.is_ready_made(request.model):
        config = ready_made.config_for(request, model_overrides, composer)
    elif model_overrides:
        raise InputError(f"{key_of(model_overrides[0])} has no effect: a trained model keeps its own.")

    found, notes = predict_file(request, config)
    counting = f" Predictions count from {found.first_label}." if found.has_options else ""
    print(f"Wrote {found.rows:,} rows to {request.output}.{counting}")
    for note in notes:
        print(f"Note: {note}")
