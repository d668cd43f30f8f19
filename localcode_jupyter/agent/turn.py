"""One turn from its message to its end, saved at each step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.agent.calls import results_for_open_calls
from localcode_jupyter.agent.loop import run_loop
from localcode_jupyter.agent.observation import Observation, known_after
from localcode_jupyter.agent.prompt import build_request, compose, current_compaction, skills_for
from localcode_jupyter.agent.replay import backdrop, can_replay, replay
from localcode_jupyter.agent.review import review_if_due
from localcode_jupyter.agent.scope import Scope
from localcode_jupyter.conversation import AssistantMessage
from localcode_jupyter.events import Replied
from localcode_jupyter.project.threads.records import Circumstances, Status, Turn
from localcode_jupyter.text import digest


def run_turn(ask: Ask, scope: Scope, recorded: Turn | None, *, reopened: bool) -> None:
    """`recorded` is what this cell did last time. A `reopened` thread gets a full summary of the kernel."""
    observation = Observation(scope.namespace, scope.notebook, scope.project.folder, ask.text)
    now = Circumstances(0, skills=digest(skills_for(ask, scope, guess=True)), backdrop=backdrop(scope))
    now.observed, now.only_planned = observation.digests, scope.permissions.mode == "plan"
    replayable = (
        recorded if recorded and not ask.again and can_replay(recorded, scope.mask(ask.text), now) else None
    )
    if replayable:
        now.input_room, now.coached = replayable.circumstances.input_room, replayable.circumstances.coached
    else:
        now.input_room, now.coached = (
            scope.connection.model.input_room,
            not scope.connection.model.calls_tools,
        )

    known = known_after(scope.history, current_compaction(scope).summarized)
    if reopened:
        known = {key: seen and "stale" for key, seen in known.items()}
    message = compose(ask, scope, observation, known, now)
    now.shown = observation.mark_shown(message.context, known)

    turn = Turn(now, [message], ask.cell_id or (recorded.cell_id if recorded else ""))
    placed = {each.id for each in [*scope.history, *filter(None, [recorded])]}
    later = [each for each in scope.thread.turns if each.id not in placed]
    scope.store.add_turn(scope.thread, turn, scope.history, later)
    scope.history.append(turn)
    with _ending(scope):
        if not (replayable and replay(replayable, scope)):
            run_loop(scope)
    if scope.connection.used:
        review_if_due(scope)


def resume_turn(scope: Scope) -> None:
    with _ending(scope):
        if scope.turn.answer:  # It was cut off only as its answer was saved.
            scope.user.show(Replied(AssistantMessage(scope.turn.answer)))
        else:
            run_loop(scope, resume=True)


def close_crashed_turns(turns: Sequence[Turn], scope: Scope) -> None:
    """Call this only with the thread claimed: a turn that is then still running has lost its kernel."""
    for turn in turns:
        if turn.status == "running":
            _close(turn, "stopped", scope)


@contextmanager
def _ending(scope: Scope) -> Iterator[None]:
    scope.turn.status = "running"
    try:
        yield
    except BaseException as error:
        _close(scope.turn, "stopped" if isinstance(error, KeyboardInterrupt) else "failed", scope)
        raise
    _close(scope.turn, "done", scope)
    if scope.connection.used:
        scope.connection.read_ahead(build_request(scope))


def _close(turn: Turn, status: Status, scope: Scope) -> None:
    turn.status = status
    scope.store.save_turn(scope.thread, turn, *results_for_open_calls(turn))
