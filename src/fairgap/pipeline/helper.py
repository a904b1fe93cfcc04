"""A copy of this process, for work that would hold Python's lock while a core stands idle."""

import os
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing import Pipe, get_context, parent_process
from multiprocessing.connection import Connection
from typing import Any


def _end_with_parent() -> None:
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


class Helper:
    """It is forked, so make it before any job's thread starts. It ends when this process does."""

    def __init__(self, work: Callable[..., Any], modules: Sequence[str]) -> None:
        self._work, self._busy = work, threading.Lock()
        self._pipe, theirs = Pipe()
        get_context("fork").Process(target=self._serve, args=(theirs, modules), daemon=True).start()
        theirs.close()

    def _serve(self, pipe: Connection, modules: Sequence[str]) -> None:
        self._pipe.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        for name in modules:
            import_module(name)
        while True:
            pipe.send(self._work(*pipe.recv()))

    def attempt(self, *arguments: Any) -> Any:
        """The work's result, or None if the helper is busy or has failed. The caller then does the
        work, and so meets any error itself."""
        if not self._busy.acquire(blocking=False):
            return None
        try:
            with suppress(EOFError, OSError):
                self._pipe.send(arguments)
                return self._pipe.recv()
        finally:
            self._busy.release()
        return None
