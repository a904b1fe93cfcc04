"""The `fairgap` command."""

import os
import signal
import sys
import traceback
from typing import NoReturn

from fairgap.cli.arguments import parse
from fairgap.cli.surroundings import forgive_output, provide_home
from fairgap.errors import (
    BAD_INPUT,
    CHECK_FAILED,
    FAULT,
    INTERRUPTED,
    CheckFailedError,
    InputError,
    WorkflowFailedError,
    explained,
)
from fairgap.limits import collect_garbage_seldom

_STATUS = {CheckFailedError: CHECK_FAILED, InputError: BAD_INPUT, WorkflowFailedError: FAULT}


def _stop_at_once_on_interrupt() -> None:
    """Every file is written whole or not at all, so there is no job worth waiting for."""
    terminal = os.dup(2)

    def stop(*_: object) -> NoReturn:
        os.write(terminal, b"\nInterrupted. Give the same command again to go on.\n")
        os._exit(INTERRUPTED)

    signal.signal(signal.SIGINT, stop)


def main() -> NoReturn:
    """Run the command line and exit with its status."""
    forgive_output()
    collect_garbage_seldom()
    try:
        arguments = parse(sys.argv[1:])
        provide_home()
        # Jobs on a cluster outlive this process, so there Snakemake gets to cancel them.
        if not (arguments.snakemake or getattr(arguments, "slurm", False)):
            _stop_at_once_on_interrupt()
        from fairgap.cli.commands import COMMANDS  # after --help, which should not wait for it

        with explained():
            COMMANDS[arguments.command](arguments)
    except (CheckFailedError, InputError, WorkflowFailedError) as error:
        sys.stdout.flush()
        print(error if isinstance(error, CheckFailedError) else f"Error: {error}", file=sys.stderr)
        sys.exit(next(status for kind, status in _STATUS.items() if isinstance(error, kind)))
    except Exception:
        traceback.print_exc()
        sys.exit(FAULT)  # Python's own status would read as a failed gate.
    sys.exit(0)
