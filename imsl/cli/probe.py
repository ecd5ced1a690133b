from imsl.api.probing import probe_job
from imsl.cli.summary import show
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.sweep import run_sweep
from imsl.report.publish import publish
from imsl.study import exhibits_of


def run(composer: Composer) -> int:
    invocation = composer.invocation
    jobs = [probe_job(composer, overrides) for overrides in composer.expand(invocation.overrides, invocation.multirun)]
    results = run_sweep(jobs, sweep_name(jobs, "probe"), composer)
    status = show(results)
    if runs := [run for result in results if (run := result.run) and run.status == "finished"]:
        default = runs[0].path / "report" if len(jobs) == 1 else jobs[0].output / "reports" / "probe"
        print(f"Report: {publish(exhibits_of(runs), jobs[0].config['report'] or default, 'Context probe')}")
    return status
