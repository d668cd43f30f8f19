"""Where an agent cell belongs: what it did last time, in which thread, and after which turns."""

from collections.abc import Collection, Sequence
from itertools import takewhile

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.masking import mask
from localcode_jupyter.project.threads.records import Thread, Turn
from localcode_jupyter.project.threads.store import ThreadStore
from localcode_jupyter.syntax import agent_text
from localcode_jupyter.text import digest
from localcode_jupyter.tools.notebook import Cell


def nth_message_id(cell_id: str, number: int) -> str:
    """A cell can hold several `%agent` lines, or one in a loop. Each has a turn of its own."""
    return f"{cell_id} {number}" if cell_id and number else cell_id


def kept_id(cell_id: str) -> str:
    """The id of the Markdown cell that stands for an agent cell once that is kept as cells."""
    return digest(cell_id)[:8]


def find_recording(
    ask: Ask, store: ThreadStore, owner: str, open_thread: Thread, ran: Collection[int]
) -> tuple[Thread, Turn] | None:
    """`ran` holds the ids of the turns that this kernel has run."""
    if ask.cell_id is None:
        return None
    found = store.find_cell(owner, ask.cell_id, mask(ask.text), ran, open_thread.id)
    if found is None:
        return None
    thread_id, turn_id = found
    thread = store.refreshed(open_thread) if open_thread.id == thread_id else store.load(thread_id)
    earlier = list(takewhile(lambda turn: turn.id != turn_id, thread.turns))
    # At a prompt, "go ahead" means what it once did only if it follows the same message.
    follows_the_same = (earlier[-1].id if earlier else None) == max(ran, default=None)
    if len(earlier) == len(thread.turns) or (ask.at_prompt and not follows_the_same and not ask.new):
        return None
    return thread, thread.turns[len(earlier)]


def thread_above(ask: Ask, cells: Sequence[Cell], store: ThreadStore, owner: str) -> str | None:
    """The id of the thread of the nearest agent cell above that has been run."""
    place = _place_of(ask.cell_id or "", {cell.id: index for index, cell in enumerate(cells)})
    above = reversed(cells[: place[0] if place else 0])
    found = (store.find_cell(owner, cell.id) for cell in above if agent_text(cell.source) is not None)
    return next((thread_id for thread_id, _ in filter(None, found)), None)


def history_for(
    ask: Ask, thread: Thread, recorded: Turn | None, cells: Sequence[Cell], owner: str
) -> list[Turn]:
    """The turns of the cells above or, where those are not known, the turns before its own."""
    order = {cell.id: index for index, cell in enumerate(cells)}
    if (own_place := _place_of(ask.cell_id or "", order)) is None:
        return list(takewhile(lambda turn: recorded is None or turn.id != recorded.id, thread.turns))

    def place(turn: Turn) -> tuple[int, int]:
        """A turn from the panel or another notebook comes first. That of a deleted cell is left out."""
        is_foreign = not turn.cell_id or thread.owner != owner
        return _place_of(turn.cell_id, order) or (-1 if is_foreign else len(order), 0)

    return [turn for turn in sorted(thread.turns, key=place) if place(turn) < own_place]


def _place_of(message_id: str, order: dict[str, int]) -> tuple[int, int] | None:
    cell_id, _, number = message_id.partition(" ")
    index = order[cell_id] if cell_id in order else order.get(kept_id(cell_id))
    return None if index is None else (index, int(number or 0))
