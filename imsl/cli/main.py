"""`imsl VERB key=value …`. Nothing slow is imported here, so help and mistakes are answered at once."""

import argparse
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from imsl import __version__
from imsl.errors import InputError, JobError, Stopped

# Each verb's summary and examples.
VERBS = {
    "train": (
        "train a system, evaluate it, and write a run folder",
        [
            "scale=small data.path=art/",
            "-m loss.gamma=1,2,3 loss.alpha=0.45,0.5,0.55",
            "trainer.devices=4",
            "-m hydra/sweeper=optuna data.validation_share=0.1 'loss.gamma=interval(0,4)'",
        ],
    ),
    "reproduce": (
        "run the sweep behind a table or figure of a paper, then its report",
        ["experiment=table3", "experiment=figure7 scale=small seed=0,1,2", "experiment=table3 dry_run=true"],
    ),
    "report": ("build tables, figures and a page from run folders", ["runs=runs output=reports/all"]),
    "probe": (
        "evaluate a trained or ready-made model under every context condition",
        ["model=facebook/bart-large-mnli data=impli", "model=runs/RUN", "model=runs/RUN data=pairs data.path=mine.csv"],
    ),
    "preview": (
        "show examples before and after a perturbation, with no model",
        ["data=impli perturbation=remove", "data=fnb perturbation=keep perturbation.percent=30 format=jsonl"],
    ),
    "predict": (
        "score a file with a trained model",
        ["model=runs/RUN input=stories.xlsx output=scored.xlsx", "model=export input=art/test.jsonl output=test.lst"],
    ),
    "export": ("write a model as a folder that needs no run and no network", ["model=runs/RUN output=my-model"]),
    "audit": (
        "look for duplicates, leakage and shortcuts in a data set",
        ["data=impli", "data=stories data.path=stories.csv output=audit"],
    ),
    "dashboard": ("build a saved W&B workspace for comparing sweeps", ["", "logger.entity=my-team logger.mode=online"]),
    "download": (
        "fetch corpora, and with system= or experiment= also models, for machines without network",
        ["data=art,impli,fnb,flute", "experiment=table3", "system=pier data=impli"],
    ),
    "doctor": (
        "say what this machine will use and why, and try each fast path against the plain one",
        ["", "trainer.devices=2", "scale=paper", "scale=paper system=mistral_lora"],
    ),
    "knowledge": (
        "generate a knowledge file for MHKA with a sequence-to-sequence model",
        ["scale=small data.path=art/ output=knowledge.jsonl"],
    ),
}
INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def parser_for(verb: str) -> argparse.ArgumentParser:
    summary, examples = VERBS[verb]
    parser = argparse.ArgumentParser(
        f"imsl {verb}",
        description=summary,
        epilog="examples:\n" + "\n".join(f"  imsl {verb} {example}" for example in examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="run every combination of key=a,b,c")
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the config, with every key, and stop")
    parser.add_argument("--resolve", action="store_true", help="the same as --cfg job, which always resolves")
    parser.add_argument("-i", "--info", nargs="?", const="all", choices=INFO, help="print what Hydra finds, and stop")
    parser.add_argument("-cd", "--config-dir", action="append", default=[], help="a folder with your own config groups")
    parser.add_argument("-cp", "--config-path", help="the folder of another primary config, such as a run folder")
    parser.add_argument("-cn", "--config-name", help="that config's name")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status.

    Args:
        arguments: The verb and what follows it. By default, the command line's.

    >>> main(["report", "--cfg", "job"])  # doctest: +ELLIPSIS
    runs: runs
    ...
    0
    """
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    overview = argparse.ArgumentParser("imsl", epilog="`imsl VERB --help` gives examples.")
    overview.add_argument("--version", action="version", version=__version__)
    verbs = overview.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, (summary, _) in VERBS.items():
        verbs.add_parser(name, help=summary)
    verb = overview.parse_args(arguments[:1] or ["--help"]).verb
    options = parser_for(verb).parse_intermixed_args(arguments[1:])

    previous = signal.signal(signal.SIGTERM, _stop)
    try:
        return _run(verb, options)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except (KeyboardInterrupt, Stopped) as reason:
        print("\nStopped. Type the same command again to go on from here.", file=sys.stderr)
        return 128 + (signal.SIGTERM if isinstance(reason, Stopped) else signal.SIGINT)
    except (JobError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(verb: str, options: argparse.Namespace) -> int:
    import yaml

    from imsl.jobs import launch, multirun, torchrun
    from imsl.jobs.compose import Composer, Invocation, for_hydra

    def keys_of(plugin: str) -> list[str]:
        return [
            line for line in options.overrides if line.lstrip("+").startswith((f"hydra/{plugin}", f"hydra.{plugin}"))
        ]

    if torchrun.is_follower():
        launch.follow_rank_zero()
        return 0
    module = import_module(f"imsl.cli.{verb}")
    launcher, sweeper = keys_of("launcher"), keys_of("sweeper") if verb == "train" else []
    overrides = [line for line in options.overrides if line not in launcher + sweeper]
    configs = options.config_dir, options.config_path, options.config_name
    invocation = Invocation(overrides, options.multirun, *configs, launcher, sweeper)
    # With a launcher, what counts is the hardware that is asked for, not that of the login node.
    asks_for_gpu = any("gpu" in line for line in launcher)
    composer = Composer(invocation, module.CONFIG, lambda: asks_for_gpu or launch.has_gpu())
    try:
        if options.info:
            arguments = ["--info", options.info, *map(for_hydra, overrides), *launcher, *sweeper]
            multirun.run_hydra(lambda config: None, invocation, composer.config_name, arguments)
        elif options.cfg or options.resolve:
            print(yaml.safe_dump_all((job.config for job in composer.jobs()), sort_keys=False), end="")
        else:
            return module.run(composer)
        return 0
    finally:
        if torchrun.is_active() and not isinstance(sys.exception(), KeyboardInterrupt | Stopped):
            torchrun.dismiss()


def _stop(*_: object) -> NoReturn:
    raise Stopped
