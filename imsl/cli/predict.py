from imsl.api.predicting import PredictConfig, predict_file
from imsl.jobs.compose import Composer


def run(composer: Composer) -> None:
    request = PredictConfig.of(composer.single())
    found, notes = predict_file(request)
    counting = f" Predictions count from {found.first_label}." if found.has_options else ""
    print(f"Wrote {found.rows:,} rows to {request.output}.{counting}", *(f"Note: {note}" for note in notes), sep="\n")
