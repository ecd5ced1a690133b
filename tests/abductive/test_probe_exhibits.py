from imsl.data.runs import Prediction, Run, write_predictions
from imsl.study import exhibits_of
from tests.report.examples import rows_of
from tests.report.explored import unpacked
from tests.report.synthetic import write_run


def test_a_probed_scorer_gets_the_conditions_and_the_explorer(tmp_path):
    trained = write_run(tmp_path, dev=4, test=4)
    for name, first, wrong in (("dev", "It rained.", 0), ("dev.remove_obs1", "", 1)):
        texts = {"texts": [first, "He got wet.", "one", "two", "three"]}
        answers = [Prediction(str(n), (0.0, 1.0, 2.0), 2 if n < wrong else n % 2, n % 2, texts) for n in range(4)]
        write_predictions(trained.path, name, answers)
    config = {
        **trained.config,
        "study": "abductive_probe",
        "system": "probe",
        "model": "runs/my-run",
        "model_path": "/runs/my-run/model",
    }

    [exhibit] = exhibits_of([Run(trained.path, config, trained.record, {})])
    removed = rows_of(exhibit.tables[0])[1]
    assert (exhibit.name, removed["Model"], removed["Condition"]) == (
        "abductive-conditions-dev",
        "my-run",
        "remove_obs1",
    )
    assert (removed["Gain, measured"].value, removed["Flips"]) == (-25, 25)
    content = unpacked(exhibit.explorer)
    assert content["textNames"][1:] == ["observation 2", "hypothesis 1", "hypothesis 2", "hypothesis 3"]
    assert content["runs"][0]["conditions"][1]["answers"] == [2, 1, 0, 1]
