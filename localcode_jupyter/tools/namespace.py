"""The user's live variables, as the agent reaches them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

from localcode_jupyter.events import Output


@dataclass(frozen=True)
class Execution:
    outputs: tuple[Output, ...]
    changes: tuple[str, ...] = ()
    """A line for each variable that the code made, changed or deleted."""
    interrupted: bool = False


class Namespace(Protocol):
    def run(self, code: str, emit: Callable[[Output], None]) -> Execution:
        """Run code on the main thread, passing each output to `emit` as it comes."""

    def summaries(self, first: Collection[str] = ()) -> dict[str, str]:
        """A bounded description of each variable, most useful first, starting with those in `first`."""

    def last_error(self) -> str:
        """The cell that the user ran last and its error, if it failed."""
