"""The notebook, as the agent reaches it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Cell:
    id: str
    kind: str
    """`code`, `markdown` or `raw`."""
    source: str
    execution_count: int | None = None
    selected: bool = False


class Notebook(Protocol):
    @property
    def live(self) -> bool:
        """A front end is attached: `cells` has unsaved edits, and cells can be changed."""

    def cells(self) -> Sequence[Cell]:
        """Top to bottom. Empty where no notebook is known."""
