"""Making room in a long conversation. Only what the model is sent shrinks; the transcript stays whole."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from localcode_jupyter.agent.allocator import allocate, fit_tokens
from localcode_jupyter.agent.observation import Observation
from localcode_jupyter.agent.prompt import build_request, compacted, current_compaction, transcript
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import Message, UserMessage
from localcode_jupyter.errors import ContextOverflow
from localcode_jupyter.events import Notice, Progress
from localcode_jupyter.project.threads.records import Compaction
from localcode_jupyter.text import clip, clip_middle

# Shares of the input room. The aim is far below full, since each compaction voids the model's cache.
_AIM = 0.6
_RECENT_SHARE = 0.15
_REQUESTS_SHARE = 0.08
_NOTES_SHARE = 0.05
_LONGEST_NOTES = 2000
_SUMMARIZE = (
    "Stop working. Write short notes on the conversation so far, in plain sentences and without tools: "
    "the rules that I gave you, what was found and changed, and what is left to do."
)


def fullness(scope: Scope) -> float:
    return scope.connection.size(build_request(scope)) / scope.connection.model.input_room


def compact(scope: Scope, *, thoroughly: bool = False) -> bool:
    """Drop old thinking and tool output, then summarise if that is not enough. Say if anything shrank."""
    messages, earlier = transcript(scope), current_compaction(scope)
    room = scope.connection.model.input_room

    def size(compaction: Compaction) -> int:
        return scope.connection.size(build_request(scope, compacted(messages, compaction)))

    last_step = max(
        (index for index, message in enumerate(messages) if message.role == "assistant"), default=0
    )
    turn_ids = tuple(turn.id for turn in scope.history)
    compaction = replace(earlier, turn_ids=turn_ids, length=len(messages), trimmed=last_step)
    if thoroughly or size(compaction) > room * _AIM:
        cut = _start_of_recent(messages, 0 if thoroughly else int(room * _RECENT_SHARE))
        if cut > max(earlier.summarized, 1):
            scope.user.show(Progress("Compacting the conversation"))
            compaction = replace(compaction, summarized=cut, summary=_summary(messages[:cut], earlier, scope))
    if size(compaction) > room:  # One step's results are too large by themselves.
        compaction = replace(compaction, trimmed=len(messages))
    if size(compaction) >= size(earlier):
        return False
    scope.store.add_compaction(scope.thread, compaction)
    scope.user.show(Notice("The conversation was compacted to fit the model. The transcript is whole."))
    return True


def _start_of_recent(messages: Sequence[Message], tokens: int) -> int:
    """Where the kept part begins: never between a call and its result."""
    start = len(messages)
    for index in reversed(range(len(messages))):
        tokens -= messages[index].tokens
        if tokens < 0 and start < len(messages):
            break
        if messages[index].role != "tool":
            start = index
    return start


def _summary(messages: Sequence[Message], earlier: Compaction, scope: Scope) -> str:
    room = scope.connection.model.input_room
    requests = [message.text for message in messages if message.role == "user"]
    observation = Observation(scope.namespace, scope.notebook, scope.project.folder, scope.turn.request)
    parts = {
        "Notes on the conversation so far:\n": _notes(compacted(messages, _within(earlier, messages)), scope),
        "": allocate({"variables": observation.parts({})["variables"]}, room)["variables"],
        # Word for word, since a small model's notes lose the rules that they set.
        "My earlier messages. They are answered, but any rule in them still holds:\n": fit_tokens(
            partial(_first_and_latest, requests), int(room * _REQUESTS_SHARE)
        ),
    }
    return scope.mask("\n\n".join(heading + text for heading, text in parts.items() if text))


def _within(compaction: Compaction, messages: Sequence[Message]) -> Compaction:
    return replace(compaction, length=min(compaction.length, len(messages)))


def _notes(messages: list[Message], scope: Scope) -> str:
    """The model is asked at the end of the conversation as it has it, so that nothing is read again."""
    model = scope.connection.model
    limit = min(int(model.input_room * _NOTES_SHARE), _LONGEST_NOTES)
    while messages:
        request = build_request(scope, [*messages, UserMessage(_SUMMARIZE)])
        if scope.connection.size(request) + limit <= model.context_window:
            try:
                reply = scope.connection.reply(
                    replace(request, background=True, max_tokens=limit), scope.user
                )
            except ContextOverflow:
                pass
            else:
                return fit_tokens(partial(clip, reply.text.strip()), limit)
        later = range(max(len(messages) // 4, 1), len(messages))
        messages = messages[
            next((index for index in later if messages[index].role == "user"), len(messages)) :
        ]
    return ""


def _first_and_latest(requests: Sequence[str], limit: int) -> str:
    lines = [f"- {clip_middle(request, limit // 3)}" for request in requests]
    kept: dict[int, str] = {}
    oldest = range(min(len(lines), 3))
    for index in dict.fromkeys([*oldest, *reversed(range(len(lines)))]):
        limit -= len(lines[index]) + 1
        if limit < 0:
            break
        kept[index] = lines[index]
    return "\n".join(kept[index] for index in sorted(kept))
