"""The user's live variables, as the agent reaches them."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from localcode_jupyter.events import Output
from localcode_jupyter.tools.tables import Table

type Surroundings = AbstractContextManager[None] | None
"""Entered only while the code runs, which may be after a long cell of the user's."""


@dataclass(frozen=True)
class Execution:
    outputs: tuple[Output, ...]
    changes: tuple[str, ...] = ()
    """A line for each variable that the code made, changed or deleted."""
    hint: str = ""
    """What may help with its error."""
    exit_status: int = 0
    """That of its last `!command`."""
    interrupted: bool = False
    count: int | None = None
    """Its execution count, where it ran as a cell of its own."""


@dataclass(frozen=True)
class NamesUsed:
    inputs: frozenset[str] = frozenset()
    """Read before they are assigned."""
    assigned: frozenset[str] = frozenset()
    undefined: frozenset[str] = frozenset()
    """The inputs that the user's namespace lacks."""


class Namespace(Protocol):
    def run(self, code: str, emit: Callable[[Output], None], within: Surroundings = None) -> Execution:
        """Run code on the main thread, passing each output to `emit` as it comes."""

    def names(self) -> list[str]:
        """The user's variables, most useful first."""

    def summaries(self, names: Iterable[str]) -> dict[str, str]:
        """A bounded description of each of these that exists."""

    def tables(self, names: Iterable[str]) -> list[Table]:
        """Those of these that are tables."""

    def names_in(self, code: str) -> NamesUsed: ...

    def secrets(self) -> list[str]:
        """Strings held under secret-looking names."""

    def last_error(self) -> str:
        """The cell that the user ran last and its error, if it failed."""
