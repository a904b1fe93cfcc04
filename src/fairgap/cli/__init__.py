"""The `fairgap` command."""

import os
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from fairgap.cli.arguments import parse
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

_STATUS = {CheckFailedError: CHECK_FAILED, InputError: BAD_INPUT, WorkflowFailedError: FAULT}


def _stop_at_once_on_interrupt() -> None:
    """Every file is written whole or not at all, so there is no job worth waiting for."""
    terminal = os.dup(2)

    def stop(*_: object) -> NoReturn:
        os.write(terminal, b"\nInterrupted. Give the same command again to go on.\n")
        os._exit(INTERRUPTED)

    signal.signal(signal.SIGINT, stop)


def _status(work: Callable[[], None]) -> int:
    """Do the work, and turn a failure into its message and exit status."""
    try:
        with explained():
            work()
    except (CheckFailedError, InputError, WorkflowFailedError) as error:
        sys.stdout.flush()
        print(error if isinstance(error, CheckFailedError) else f"Error: {error}", file=sys.stderr)
        return next(status for kind, status in _STATUS.items() if isinstance(error, kind))
    except BrokenPipeError:
        return FAULT  # Whoever was reading has gone, so there is no one to tell.
    except Exception:
        traceback.print_exc()
        return FAULT  # Python's own status would read as a failed gate.
    return 0


def main() -> NoReturn:
    """Run the command line and exit with its status."""
    local = False

    def work() -> None:
        nonlocal local
        arguments = parse(sys.argv[1:])
        # Jobs on a cluster outlive this process, so there Snakemake gets to cancel and tidy up.
        local = not (arguments.snakemake or getattr(arguments, "slurm", False))
        if local:
            _stop_at_once_on_interrupt()
        from fairgap.cli.commands import COMMANDS  # after --help, which should not wait for it

        COMMANDS[arguments.command](arguments)
        sys.stdout.flush()

    status = _status(work)
    if local:
        # Snakemake leaves a one-second timer running, and unloading the libraries takes as long.
        os._exit(status)
    sys.exit(status)
