"""Which actions go ahead, which ask, and which are refused."""

from collections.abc import Set

from localcode_jupyter.errors import NobodyToAsk, ToolError
from localcode_jupyter.events import YES_OR_NO, Option, Question, User
from localcode_jupyter.settings import PermissionMode
from localcode_jupyter.tools.base import Access, Intent

_WITHOUT_ASKING: dict[PermissionMode, Set[Access]] = {
    "plan": {Access.READ},
    "ask": {Access.READ, Access.MEMORY},
    "edit": {Access.READ, Access.MEMORY, Access.EDIT_CELLS, Access.WRITE},
    "auto": set(Access),
}
_ANSWERS = (
    Option("y", "Allow once"),
    Option("a", "Allow for this thread"),
    Option("n", "Deny", takes_note=True),
)


class Refused(ToolError):
    """The call was not allowed, so nothing ran."""


class Permissions:
    def __init__(self, mode: PermissionMode, user: User, granted: set[Access]) -> None:
        """`granted` holds the kinds that were allowed for the thread, and outlives the turn."""
        self.mode = mode
        self._user = user
        self._granted = granted

    def needs_approval(self, access: Access) -> bool:
        return access not in _WITHOUT_ASKING[self.mode]

    def require(self, intent: Intent, *, approved_before: bool = False) -> None:
        if not self.needs_approval(intent.access):
            return
        if self.mode == "plan":
            raise Refused(
                f"Refused: plan mode only reads, so you cannot {intent.access.value}. Say what you would do."
            )
        if not approved_before and intent.access not in self._granted:
            self._ask(intent)

    def _ask(self, intent: Intent) -> None:
        wish = f"The agent wants to {intent.access.value}"
        title = wish if intent.access in (Access.PYTHON, Access.SHELL) else f"{wish}: {intent.title}"
        answer = self._user.ask(Question(title, _ANSWERS, intent.detail, intent.language))
        if answer is None:
            raise NobodyToAsk(
                f"{wish}, and nobody can be asked here. "
                "To allow it, add --auto to the message or set LOCALCODE_PERMISSION_MODE=auto."
            )
        if answer.key == "a":
            self._granted.add(intent.access)
        elif answer.key != "y":
            note = f" They say: {answer.text}" if answer.text else " Do not try another way."
            raise Refused(f"The user said no, so nothing was done.{note}")


def confirm(user: User, title: str, detail: str = "") -> bool:
    """No, where nobody can be asked."""
    answer = user.ask(Question(title, YES_OR_NO, detail))
    return answer is not None and answer.key == "y"
