"""`imsl diagnose`: runs the jobs of a diagnosis, writes its page, and prints its answers."""

from imsl.api.diagnosing import plan_diagnosis
from imsl.cli.summary import show
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.sweep import finished_runs, run_each
from imsl.report.publish import print_report


def run(composer: Composer) -> int:
    planned = plan_diagnosis(composer)
    results = run_each(planned.jobs, sweep_name(planned.jobs, "diagnosis"))
    if planned.jobs[0].config["dry_run"]:
        return show(results)

    diagnosis = planned.conclude(finished_runs(results, "diagnosis"))
    page = diagnosis.save()
    print_report(diagnosis.exhibits)
    print(f"Page: {page}. Its tables and the examples' answers are beside it, in CSV and LaTeX.")
    return 0
