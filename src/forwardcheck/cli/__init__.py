"""The command line. Commands import what they need when they run, so that the quick ones stay quick."""

import atexit
import gc
import io
import sys

import typer

from forwardcheck.cli import operating, portfolio, reading, research, running, specs
from forwardcheck.errors import ForwardcheckError

app = typer.Typer(
    help="Checks published equity-risk models forward, every trading day, against one-line rules.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    running.demo,
    running.run,
    operating.serve,
    reading.status,
    reading.report,
    reading.export,
    portfolio.portfolio,
    research.validate,
    research.study,
    operating.verify,
):
    app.command()(command)
app.add_typer(specs.app, name="spec")


def main() -> None:
    # Collecting garbage while libraries load, and again on exit, would add a second to a command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # tickers and names are not always ASCII
    try:
        app()
    except ForwardcheckError as error:
        from forwardcheck.redaction import message_of

        sys.exit(f"Error: {message_of(error)}")
    except OSError as error:
        sys.exit(
            f"Error: {error}. Check that the path exists and can be written, and that the disk has space."
        )
