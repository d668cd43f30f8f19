"""Running the agent's code as a cell would run, but leaving `In`, `Out`, `_` and the count alone."""

import ast
import asyncio
import inspect
import linecache
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType
from typing import Any

from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell

from localcode_jupyter.events import Output
from localcode_jupyter.kernel.capture import Capture, display_output, replaced
from localcode_jupyter.kernel.tracebacks import AGENT_FILE, error_output
from localcode_jupyter.text import digest
from localcode_jupyter.tools.namespace import Execution


def execute(shell: InteractiveShell, code: str, emit: Callable[[Output], None]) -> Execution:
    capture = Capture(shell, emit)
    # `exit()` must end the code, and not the kernel with all of the user's variables.
    with capture.installed(), replaced(shell, "ask_exit", sys.exit), _noting_interrupts() as interrupted:
        shell.events.trigger("pre_execute")
        shell.events.trigger(
            "pre_run_cell", ExecutionInfo(code, False, False, True, None)
        )  # For %autoreload.
        try:
            _run(shell, code, capture)
        except KeyboardInterrupt:
            interrupted.set()
        except (Exception, SystemExit, asyncio.CancelledError) as error:  # noqa: BLE001 - any code may run here
            capture.add(error_output(error))
        shell.events.trigger("post_execute")  # Figures are drawn here.
    return Execution(capture.outputs, exit_status=capture.exit_status, interrupted=interrupted.is_set())


@contextmanager
def _noting_interrupts() -> Iterator[threading.Event]:
    """`!command` and many libraries swallow the exception, but the user still meant Stop."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)


def _run(shell: InteractiveShell, code: str, capture: Capture) -> None:
    source = shell.transform_cell(code)
    name = f"{AGENT_FILE} {digest(source)[:8]}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    tree = shell.transform_ast(ast.parse(source, name))
    shows_value = tree.body and isinstance(tree.body[-1], ast.Expr) and not source.rstrip().endswith(";")
    last = ast.Expression(tree.body.pop().value) if shows_value else ast.parse("None", mode="eval")
    statements = compile(tree, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    expression = compile(last, name, "eval", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    _evaluate(statements, shell)
    if (value := _evaluate(expression, shell)) is not None and shell.display_formatter:
        data, metadata = shell.display_formatter.format(value)
        if data:
            capture.add(
                display_output(data, metadata) | {"output_type": "execute_result", "execution_count": None}
            )


def _evaluate(code: CodeType, shell: InteractiveShell) -> Any:
    value = eval(code, shell.user_global_ns, shell.user_ns)
    return _wait_for(value) if code.co_flags & inspect.CO_COROUTINE else value


def _wait_for(coroutine: Coroutine[Any, Any, Any]) -> Any:
    with _kernel_loop_set_aside():
        task = _own_loop().create_task(coroutine)
        try:
            return _own_loop().run_until_complete(task)
        finally:
            task.cancel()  # After Interrupt it must not go on during a later call.


@cache
def _own_loop() -> asyncio.AbstractEventLoop:
    return asyncio.new_event_loop()


@contextmanager
def _kernel_loop_set_aside() -> Iterator[None]:
    """The kernel's loop is blocked on this very call, and asyncio allows one running loop to a thread."""
    loop = asyncio._get_running_loop()
    task = asyncio.current_task(loop) if loop else None
    if loop and task:
        asyncio._leave_task(loop, task)
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)
        if loop and task:
            asyncio._enter_task(loop, task)
