"""`imsl VERB key=value …`. Nothing slow is imported here, so help and mistakes are answered at once."""

import argparse
import re
import shlex
import signal
import sys
import tomllib
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from imsl import __version__
from imsl.errors import InputError, JobError, Stopped
from imsl.jobs.signals import STOP_SIGNALS
from imsl.jobs.streams import outliving_their_reader

if TYPE_CHECKING:
    from imsl.jobs.compose import Composer

__all__ = ["main"]

VERBS = tomllib.loads((Path(__file__).parent / "verbs.toml").read_text(encoding="utf-8"))
INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def parser_for(verb: str) -> argparse.ArgumentParser:
    examples = "".join(f"\n  imsl {verb} {example}" for example in VERBS[verb]["examples"])
    parser = argparse.ArgumentParser(f"imsl {verb}", description=VERBS[verb]["summary"], epilog=f"examples:{examples}")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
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

    >>> from imsl.cli.main import main
    >>> main(["report", "--cfg", "job"])  # doctest: +ELLIPSIS
    runs: runs
    ...
    0
    """
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    overview = argparse.ArgumentParser("imsl", epilog="`imsl VERB --help` gives examples.")
    overview.add_argument("--version", action="version", version=__version__)
    verbs = overview.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, about in VERBS.items():
        verbs.add_parser(name, help=about["summary"])
    verb = overview.parse_args(arguments[:1] or ["--help"]).verb
    options = parser_for(verb).parse_intermixed_args(arguments[1:])

    previous = {number: signal.signal(number, _stop) for number in STOP_SIGNALS}
    try:
        with outliving_their_reader():
            return _run(verb, options, shlex.join(["imsl", *arguments]))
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
        for number, handler in previous.items():
            signal.signal(number, handler)


def _run(verb: str, options: argparse.Namespace, command: str) -> int:
    """Hands the command to the function `run` in `imsl/cli/VERB.py`, unless it only asks to see its config."""
    from imsl.jobs import launch, multirun, torchrun
    from imsl.jobs.compose import Composer, Invocation
    from imsl.jobs.overrides import for_hydra

    # torchrun starts this command once for each rank. Only the first reads it, and tells the others what to do.
    if torchrun.is_follower():
        launch.follow_rank_zero()
        return 0

    launcher = _overrides_of_plugin("launcher", options.overrides)
    sweeper = _overrides_of_plugin("sweeper", options.overrides) if verb == "train" else []
    if launcher and verb not in ("train", "probe", "reproduce"):
        raise InputError(f"{launcher[0]} has no effect: `imsl {verb}` runs here. To run it on a cluster, use srun.")
    overrides = [line for line in options.overrides if line not in launcher + sweeper]
    invocation = Invocation(
        overrides=overrides,
        multirun=options.multirun,
        config_dirs=options.config_dir,
        config_path=options.config_path,
        config_name=options.config_name,
        launcher=launcher,
        sweeper=sweeper,
        command=command,
    )
    composer = Composer(invocation, VERBS[verb].get("config", verb), launch.has_gpu)

    try:
        if options.info:
            for_hydra_itself = [*map(for_hydra, overrides), *launcher, *sweeper]
            multirun.show_info(options.info, invocation, composer.config_name, for_hydra_itself)
        elif options.cfg or options.resolve:
            _print_configs(verb, composer)
        else:
            return import_module(f"imsl.cli.{verb}").run(composer) or 0
        return 0
    finally:
        if torchrun.is_active() and not isinstance(sys.exception(), KeyboardInterrupt | Stopped):
            torchrun.dismiss()


def _print_configs(verb: str, composer: "Composer") -> None:
    """Answers `--cfg job`, with one config for each job."""
    import yaml

    from imsl.jobs.compose import UnknownKeyError

    invocation = composer.invocation
    try:
        jobs = composer.jobs_of(composer.expand(invocation.overrides, invocation.multirun), complete=False)
    except UnknownKeyError as error:
        if not VERBS[verb].get("passes_keys_on"):
            raise
        raise InputError(
            f"Here --cfg job shows only the keys of `imsl {verb}` itself, and {error.key} is not among them. "
            "To see the keys that it passes on to its jobs, give them to `imsl train --cfg job`."
        ) from error
    print(yaml.safe_dump_all((job.config for job in jobs), sort_keys=False), end="")


def _overrides_of_plugin(kind: str, overrides: Sequence[str]) -> list[str]:
    """Those that choose Hydra's `launcher` or `sweeper`, or set one of its keys."""
    return [line for line in overrides if re.match(rf"\+*hydra[/.]{kind}", line)]


def _stop(*_: object) -> NoReturn:
    raise Stopped
