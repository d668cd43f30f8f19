"""Which threads are a notebook's, also once the browser tells of a move."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

lazy from IPython.core.interactiveshell import InteractiveShell

from localcode_jupyter.errors import LocalCodeError
from localcode_jupyter.kernel.location import project_folder
from localcode_jupyter.project.locate import locate_project
from localcode_jupyter.project.threads.store import store_of
lazy from localcode_jupyter.agent.session import Session


def owner_of_cells(shell: InteractiveShell, path: Path | None) -> str:
    return path.name if path else "kernel" if hasattr(shell, "kernel") else "terminal"


def owner_of_panel(shell: InteractiveShell, path: Path | None) -> str:
    return f"panel of {path.name}" if path else "panel"


def follow_rename(shell: InteractiveShell, before: Path, now: Path) -> None:
    """At once, since a restart may come next. A notebook in another folder is in another project."""
    if before.parent.resolve() == now.parent and not before.exists():
        with suppress(LocalCodeError):  # The next message names what is wrong with the store.
            store = store_of(locate_project(now.parent), notify=lambda text: None)
            for owner_of in (owner_of_cells, owner_of_panel):
                store.change_owner(owner_of(shell, before), owner_of(shell, now))


@dataclass
class NotebookPlace:
    """Where a session's notebook is."""

    shell: InteractiveShell
    owner_of: Callable[[InteractiveShell, Path | None], str]
    path: Path | None = None

    @property
    def owner(self) -> str:
        return self.owner_of(self.shell, self.path)

    def folder(self) -> Path:
        return project_folder(self.shell, self.path)

    def move(self, session: Session, path: Path | None) -> None:
        self.path = path
        session.owner = session.thread.owner = self.owner  # A thread with no turn is not in the store yet.
