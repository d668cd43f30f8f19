"""What the agent needs from anything that runs a model."""

from collections.abc import Generator
from typing import Protocol

from localcode_jupyter.conversation import Model, Request
from localcode_jupyter.events import Notice, Progress, ReplyEvent


class Provider(Protocol):
    """The agent drives these generators from a side thread and closes them on Stop.

    Closing takes effect at the next `yield`, so a long wait yields `Progress` now and then.
    """

    @property
    def remote_host(self) -> str | None:
        """Where requests go, or None if they stay on this machine."""

    def load(self) -> Generator[Progress | Notice | Model]:
        """Get the model ready, ending with its description. Runs before every turn."""

    def stream(self, request: Request) -> Generator[ReplyEvent]:
        """Yield one reply, ending with `Replied`, or raise `ModelError`."""

    def read_ahead(self, request: Request) -> None:
        """Note that the next request will begin like this one. Never blocks and never fails."""
