"""The errors that users can mend, and the wording they share."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

# Exit statuses.
CHECK_FAILED, BAD_INPUT, FAULT, INTERRUPTED = 1, 2, 3, 130

DISK_FULL = "The disk is full. Free some space and give the same command again."


class InputError(ValueError):
    """Bad data or settings. The message names the cause; the command exits with 2."""


class TooThinError(InputError):
    """Too few rows or outcomes to fit on. A sweep records such a cell and goes on."""


class CheckFailedError(Exception):
    """A gate or a golden check did not pass. The command exits with 1."""


class WorkflowFailedError(Exception):
    """A step failed for a reason that is not the user's input."""


@contextmanager
def explained() -> Iterator[None]:
    """Turn what the machine refuses into one message."""
    try:
        yield
    except MemoryError:
        raise InputError("Out of memory. Use fewer rows or columns, or a larger machine.") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(DISK_FULL) from None
        if error.errno is None or isinstance(error, BrokenPipeError):
            raise
        where = error.filename2 or error.filename or "the results"
        raise InputError(f"Cannot write {where}: {error.strerror}.") from None


def listing(values: Iterable[object], most: int = 20) -> str:
    """Quote the first few values and count the rest."""
    names = [repr(str(value)) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def choices(wrong: object, valid: Iterable[object]) -> str:
    """The end of a message about a wrong name: the nearest valid one, then all of them."""
    names = {str(name).casefold(): str(name) for name in valid}
    nearest = get_close_matches(str(wrong).casefold(), names, n=1)
    hint = f"Did you mean {names[nearest[0]]!r}? " if nearest else ""
    return f"{hint}Choose from {listing(names.values(), 30)}."
