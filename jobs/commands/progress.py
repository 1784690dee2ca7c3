"""Shows on stderr what a long step is doing."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def shown_progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal. In a log, a line for each new step, and now and then one for how far it has got."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("Starting") as status:
            yield lambda message: status.update(Text(message))
        return
    last_step, last_time = "", 0.0

    def write(message: str) -> None:
        nonlocal last_step, last_time
        step = re.sub(r"\d+", "", message)
        if step != last_step or time.monotonic() - last_time > _SECONDS_BETWEEN_LINES:
            print(message, file=sys.stderr, flush=True)
            last_step, last_time = step, time.monotonic()

    yield write
