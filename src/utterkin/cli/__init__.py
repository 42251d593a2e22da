"""The command line. Each command imports its task when it runs, so that starting is quick."""

import gc
import logging
import os
import sys
from typing import Annotated

import typer

from utterkin.cli import applying, learning, searching, serving, timelines, voices
from utterkin.foundations.errors import UsageError, UtterkinError
from utterkin.foundations.progress import clear_bars
from utterkin.foundations.text import printable
from utterkin.foundations.version import VERSION

_INTERRUPTED = 130  # the exit status that Typer gives to Ctrl-C

app = typer.Typer(
    help="Classify, identify and search recordings from a small labelled set. Start with: demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    learning.demo,
    learning.check,
    learning.evaluate,
    learning.compare,
    learning.train,
    applying.predict,
    applying.info,
    voices.enroll,
    voices.forget,
    voices.verify,
    timelines.timeline,
    searching.index,
    searching.search,
    serving.serve,
    learning.recipe,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"utterkin {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"note: {printable(record.getMessage())}", file=sys.stderr)


def _run() -> None:
    try:
        app(prog_name="utterkin")
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:
            clear_bars()
            sys.stdout.flush()
            # An ordinary exit would wait for the blocks that other threads are working on.
            os._exit(_INTERRUPTED)
        raise
    finally:
        clear_bars()


def main() -> None:
    # Collecting while the libraries load costs a tenth of a short command's time.
    gc.set_threshold(200_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logger = logging.getLogger("utterkin")
    logger.handlers, logger.propagate = [_Notes()], False
    try:
        _run()
    except UtterkinError as error:
        print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        sys.exit("error: there is not enough memory for this.")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # so that flushing cannot fail again
        sys.exit(f"error: {printable(error)}")
    finally:
        gc.freeze()  # nothing is left worth collecting on the way out
