"""The command line. Commands import what they need when they run, so that the quick ones stay quick."""

import atexit
import gc
import io
import sys

import typer

from forwardcheck.cli import amending, operating, portfolio, reading, research, running, specs
from forwardcheck.cli.common import error_text, inert_output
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
    amending.submit,
    amending.withdraw,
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
        with inert_output():
            app()
    except ForwardcheckError as error:
        from forwardcheck.redaction import message_of

        sys.exit(error_text(message_of(error)))
    except OSError as error:
        advice = "Check that the path exists and can be written, and that the disk has space."
        sys.exit(error_text(f"{error}. {advice}"))
