"""Fetches that no page waits for: one at a time for each file, and at most one a minute."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import ItemLensError
from .. import settings

RETRY_AFTER = 60


@dataclass
class Attempt:
    """The latest for a file. `problem` is empty unless the last to end failed."""

    thread: threading.Thread | None = None
    started: float = -math.inf
    problem: str = ""

    @property
    def running(self) -> bool:
        return self.thread is not None and self.thread.is_alive()

    def wait(self, seconds: float) -> None:
        """Until it ends, or so long after its start."""
        if self.thread:
            self.thread.join(max(self.started + seconds - time.monotonic(), 0))


_attempts: dict[Path, Attempt] = {}
_starting = threading.Lock()


def start(path: Path, what: str, fetch: Callable[[], object]) -> Attempt:
    """Have the file fetched, unless that was just tried or ItemLens is offline."""

    def run() -> None:
        try:
            fetch()
            attempt.problem = ""
        except ItemLensError as error:
            attempt.problem = str(error)
            logging.getLogger(__name__).warning("%s could not be fetched. %s", what, error)

    with _starting:
        attempt, now = _attempts.setdefault(path, Attempt()), time.monotonic()
        recent = attempt.running or now - attempt.started < RETRY_AFTER
        if not (recent or settings.current().offline):
            thread = threading.Thread(target=run, daemon=True)
            thread.start()
            attempt.thread, attempt.started = thread, now
    return attempt
