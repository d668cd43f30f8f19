"""Putting together what the model is sent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from localcode_jupyter.agent.allocator import Fit, allocate
from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.coaching.tips import tips_for
from localcode_jupyter.agent.coaching.wording import matching_skills
from localcode_jupyter.agent.knowledge import shortened
from localcode_jupyter.agent.observation import Observation, in_reading_order
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.agent.toolbox import spec_of
from localcode_jupyter.conversation import AssistantMessage, Message, Request, ToolResult, UserMessage
from localcode_jupyter.errors import TurnFailed
from localcode_jupyter.events import Notice
from localcode_jupyter.project import trust
from localcode_jupyter.project.skills import skill_message
from localcode_jupyter.project.threads.records import Circumstances, Compaction
from localcode_jupyter.text import clip_middle, estimate_tokens

CACHE_FILE = "context_cache.sqlite3"
_LARGEST_MESSAGE_SHARE = 0.6
_TRIMMED_RESULT = 240
_PLAN_NOTE = "For this message you may only read. Say what you would do."


def skills_for(ask: Ask, scope: Scope, *, guess: bool) -> str:
    """Those that the message names; failing that, with `guess`, those that it seems to mean."""
    skills = scope.knowledge.skills
    chosen = skills.named_in(ask.text) or (matching_skills(ask.text, skills) if guess else [])
    return "\n\n".join(skill_message(skill, Path.cwd()) for skill in chosen)


def compose(
    ask: Ask, scope: Scope, observation: Observation, known: Mapping[str, str], now: Circumstances
) -> UserMessage:
    size, input_room = estimate_tokens(ask.text), now.input_room
    if size > input_room * _LARGEST_MESSAGE_SHARE:
        raise TurnFailed(
            f"This message is about {size:,} tokens, too many for a model with room for {input_room:,}. "
            "Put the long part in a variable or a file, and name that."
        )
    skills = skills_for(ask, scope, guess=now.coached)  # A small model does not think of reading one.
    parts: dict[str, Fit] = {"named skills": partial(shortened, skills), **observation.parts(known)}
    texts = allocate(parts, input_room, spent=size)
    if texts["named skills"] != skills:
        scope.user.show(Notice("The skill is too long for the model's window, which holds only its start."))
    tips = tips_for(ask.text, scope) if now.coached and not skills else ""
    context = [in_reading_order(texts), _PLAN_NOTE * (scope.permissions.mode == "plan")]
    return UserMessage(
        scope.mask(ask.text), scope.mask("\n\n".join(filter(None, context))), ask.images, scope.mask(tips)
    )


def build_request(scope: Scope, messages: Sequence[Message] | None = None) -> Request:
    model = scope.connection.model
    if messages is None:
        messages = compacted(transcript(scope), current_compaction(scope))
    cached = scope.settings.provider == "on-device" and scope.project.state.exists()
    return Request(
        scope.knowledge.system_prompt(model),
        messages,
        [spec_of(tool) for tool in scope.tools.values()],
        thread_id=scope.thread.id,
        cache_file=trust.usable_path(scope.project, CACHE_FILE) if cached else None,
        answer_now=scope.answer_now,
    )


def transcript(scope: Scope) -> list[Message]:
    return [*turn.messages for turn in scope.history]


def current_compaction(scope: Scope) -> Compaction:
    ids = tuple(turn.id for turn in scope.history)
    fitting = (
        each for each in reversed(scope.thread.compactions) if ids[: len(each.turn_ids)] == each.turn_ids
    )
    return next(fitting, Compaction())


def compacted(messages: Sequence[Message], compaction: Compaction) -> list[Message]:
    start = compaction.summarized
    old = enumerate(messages[start : compaction.length], start)
    kept = [_lightened(message, trim=index < compaction.trimmed) for index, message in old]
    kept += messages[compaction.length :]
    if not start:
        return kept
    if not kept:
        return [UserMessage(compaction.summary), AssistantMessage("Noted.")]
    # A cut in mid-turn keeps that turn's request.
    request = next(message for message in messages[start::-1] if isinstance(message, UserMessage))
    opening = replace(request, context=f"{compaction.summary}\n\n{request.context}".strip())
    return [opening, *kept[isinstance(kept[0], UserMessage) :]]


def _lightened(message: Message, *, trim: bool) -> Message:
    if isinstance(message, AssistantMessage):  # Signed thinking is void once anything before it changes.
        return replace(message, thinking="", state=None)
    if isinstance(message, ToolResult) and trim:
        return replace(message, text=clip_middle(message.text, _TRIMMED_RESULT), images=())
    return message
