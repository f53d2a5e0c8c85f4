"""The `vcpe` command."""

import contextlib
import gc
import io
import logging
import sys
from importlib import metadata
from typing import Annotated, NoReturn

import typer

from vcpe.cli import hosts, inputs, results, runs, tuning
from vcpe.cli.playbook import Interrupted
from vcpe.cli.views import err, out
from vcpe.errors import LabError, VcpeError
from vcpe.resources import resource

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 done; 1 a gate or an audit failed; 2 bad input; 3 the testbed failed; 4 a gate is undecided."
    # Click wraps no paragraph that begins with a backspace.
    f"\n\n\b\nThe manual: {resource('docs')}",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        out.print(f"vcpe {metadata.version('vcpe')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Measure whether a virtual CPE meets its SLA on a node, at what cost, and why a frame was late."""


for command in (
    *(runs.run, runs.nightly, tuning.tune, hosts.up, hosts.down, hosts.audit, hosts.snapshot, hosts.doctor),
    *(inputs.init, inputs.plan, inputs.schema, inputs.cpu_plan, inputs.analyze),
    *(results.report, results.compare, results.trend, results.export, results.accept),
):
    app.command()(command)


def _fail(message: str, code: int) -> NoReturn:
    with contextlib.suppress(OSError):
        err.print(message)
    sys.exit(code)


def main() -> None:
    # By default, Python's collector takes a fifth of the time that SciPy and Matplotlib need to load.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # In a locale without µ or →.
        sys.stdout.reconfigure(errors="replace")
    progress = logging.getLogger("vcpe")
    progress.handlers = [logging.StreamHandler()]
    progress.setLevel(logging.INFO)
    try:
        app()
    except (VcpeError, Interrupted) as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(f"{error.filename or 'This machine'}: {error.strerror or error}.", LabError.exit_code)
