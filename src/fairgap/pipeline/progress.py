"""Progress on the terminal: one line that changes, or in a log a line now and then."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

_SECONDS_BETWEEN_LINES = 3.0


class Progress:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._last_line, self._last_text = time.monotonic(), ""
        self._stopped = threading.Event()

    def show(self, text: str) -> None:
        with suppress(BrokenPipeError):  # A reader that has gone must not fail the job.
            self._write(text)

    def _write(self, text: str) -> None:
        if self.stream.isatty():
            self.stream.write(f"\r\x1b[K{text}")
        elif (
            text != self._last_text and time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES
        ):
            self._last_line, self._last_text = time.monotonic(), text
            self.stream.write(text + "\n")
        self.stream.flush()

    def follow(self, count: Callable[[], int], before: int, total: int) -> None:
        """Show cells done and the time left until stopped. `before` were done already."""

        def watch() -> None:
            started = time.monotonic()
            while not self._stopped.wait(0.5) and (done := count()) < total - before:
                left = (time.monotonic() - started) * (total - before - done) / max(done, 1)
                estimate = f", about {_duration(left)} left" if done else ""
                self.show(f"{before + done:,} of {total:,} cells{estimate}")

        threading.Thread(target=watch, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if self.stream.isatty():
            self.show("")


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
