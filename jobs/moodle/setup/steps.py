"""What a plan is made of."""

import shlex
from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    text: str
    do: Callable[[], object] | None = None
    """None for a line of the plan that only informs."""


class SetupError(Exception):
    """A step was tried, and failed."""


class NeedsRightsError(Exception):
    """Someone with more rights must run these shell commands before the set-up can go on."""

    def __init__(self, why: str, *commands: str) -> None:
        super().__init__(why)
        self.commands = commands


def shell(*words: object) -> str:
    return shlex.join(map(str, words))
