"""What a command is given."""

from dataclasses import dataclass

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.session import Session


@dataclass(frozen=True)
class Invocation:
    session: Session
    argument: str
    origin: Ask

    @property
    def in_cell(self) -> bool:
        """Run All will repeat it."""
        return self.origin.cell_id is not None

    def split(self) -> tuple[str, str]:
        """The first word, and the rest."""
        first, *rest = self.argument.split(maxsplit=1) or [""]
        return first, unquoted("".join(rest))


def unquoted(text: str) -> str:
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if quoted else text
