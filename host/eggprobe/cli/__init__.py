"""The command line: a thin layer over the Python API.

Command modules import the API inside their functions, so that `--help` and the probe commands start quickly.
"""

import difflib
import importlib
import logging
import sys
from typing import Any

import click

from eggprobe.errors import EggprobeError

# Command -> the module of this package that defines it, in the order of the work.
COMMANDS = {
    "demo": "demo",
    "simulate": "spectra",
    "convert": "spectra",
    "search": "modelling",
    "train": "modelling",
    "compare": "modelling",
    "evaluate": "models",
    "predict": "models",
    "map": "cubes",
    "export": "models",
    "hardware": "hardware",
    "flash": "probe_setup",
    "verify": "probe_setup",
    "rollback": "probe_setup",
    "status": "probe",
    "align": "hardware",
    "noise": "hardware",
    "calibrate": "probe",
    "scan": "probe",
    "collect": "trial",
    "clear": "probe",
    "trial": "trial",
    "transfer": "transfer",
    "rig": "rig",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{COMMANDS[cmd_name]}"), cmd_name)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        near = [] if args[0] in COMMANDS or ctx.resilient_parsing else difflib.get_close_matches(args[0], COMMANDS, 2)
        if near:  # click suggests only commands that are already imported
            ctx.fail(f"No such command '{args[0]}'. Did you mean {' or '.join(map(repr, near))}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EggprobeError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}. Check the path.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="eggprobe")
def main() -> None:
    """Find the few lasers that tell eggs apart, train a model on them and put it on a probe.

    New here? Run `eggprobe demo`.
    """
    progress = logging.getLogger("eggprobe")
    progress.handlers = [logging.StreamHandler(sys.stderr)]
    progress.setLevel(logging.INFO)
