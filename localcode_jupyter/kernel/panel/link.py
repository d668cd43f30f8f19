"""Calls between the kernel and its browser tabs, which get through while a cell runs.

A busy kernel reads no widget messages, but its control thread is always listening. So messages come up
inside control requests, and go down on the output channel, which any thread may write to.
"""

import contextlib
import itertools
import json
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from localcode_jupyter.errors import LocalCodeError, ToolError

type Message = dict[str, Any]

# The server leaves this type out of a kernel's busy state. With any other, Lab shows Idle in mid-cell.
CARRIER = "comm_info_request"
PATIENCE_WITH_A_TAB = 3.0
POLL = 0.05


class NoAnswer(ToolError):
    """No tab that has the notebook open answered."""


class Link:
    def __init__(self, kernel: Any, find_method: Callable[[str], Callable[..., Any]]) -> None:
        """A method gets the calling tab's id, then named arguments, on a thread of its own."""
        self.paths: dict[str, str] = {}
        """The notebook of each tab that was ever here, as the server names it."""
        self._kernel = kernel
        self._find_method = find_method
        self._outlets: set[Callable[[Message], None]] = set()
        self._present: dict[str, None] = {}
        self._awaited: dict[int, SimpleQueue[Message]] = {}
        self._numbers = itertools.count(1)
        self._pieces: dict[str, list[str]] = {}
        self._ordinary_handler = kernel.control_handlers[CARRIER]
        kernel.control_handlers[CARRIER] = self._on_control

    def greet(self, tab: str, path: str) -> None:
        self.paths[tab] = path
        self._present[tab] = None
        self.add_outlet(self._publish)

    def add_outlet(self, outlet: Callable[[Message], None]) -> None:
        self._outlets = {*self._outlets, outlet}

    def tabs_like(self, tab: str) -> list[str]:
        """The open tabs that show this tab's notebook: itself first, then the newest."""
        path = self.paths.get(tab)
        alike = [other for other in reversed([*self._present]) if self.paths[other] == path]
        return sorted(alike, key=lambda other: other != tab)

    def send(self, message: Message) -> None:
        for outlet in self._outlets:
            outlet(message)

    def call(self, tab: str, method: str, params: Message, *, patience: float) -> Any:
        """Ask `tab`, or, if it has closed or is silent, another that shows the same notebook."""
        number = next(self._numbers)
        self._awaited[number] = SimpleQueue()
        try:
            reply = self._ask_in_turn(tab, {"id": number, "method": method, "params": params}, patience)
        finally:
            del self._awaited[number]
        if "error" in reply:
            raise ToolError(reply["error"])
        return reply.get("result")

    def receive(self, message: Message) -> None:
        """Must return at once: the control thread also serves shutdown and the debugger."""
        if message["tab"] in self.paths:
            self._present[message["tab"]] = None
        if "reply" not in message:
            threading.Thread(target=self._serve, args=[message], name="localcode-call", daemon=True).start()
        elif replies := self._awaited.get(message["reply"]):
            replies.put(message)

    def _ask_in_turn(self, tab: str, request: Message, patience: float) -> Message:
        asked: list[str] = []
        deadline = time.monotonic() + patience
        next_try = 0.0
        while (now := time.monotonic()) < deadline:
            candidates = self.tabs_like(tab)
            waiting = asked and asked[-1] in candidates and now < next_try
            if not waiting and (fresh := [other for other in candidates if other not in asked]):
                asked.append(fresh[0])
                self.send({"to": fresh[0], **request})
                next_try = now + PATIENCE_WITH_A_TAB
            with contextlib.suppress(Empty):
                reply = self._awaited[request["id"]].get(timeout=POLL)
                self.forget(*(silent for silent in asked if silent != reply["tab"]))
                return reply
        self.forget(*asked)
        raise NoAnswer("The notebook's browser tab did not answer. Open the notebook and try again.")

    def forget(self, *tabs: str) -> None:
        for tab in tabs:
            self._present.pop(tab, None)

    def _serve(self, request: Message) -> None:
        reply = {"to": request["tab"], "reply": request["id"]}
        try:
            method = self._find_method(request["method"])
            self.send({**reply, "result": method(request["tab"], **request["params"])})
        except Exception as error:  # noqa: BLE001 - Unhandled, it would be printed into somebody's cell.
            self.send({**reply, "error": describe(error)})

    def _on_control(self, stream: Any, ident: Any, request: Message) -> Any:
        if "localcode" not in request["content"]:
            return self._ordinary_handler(stream, ident, request)
        self.add_outlet(self._publish)
        self._add_piece(**request["content"]["localcode"])
        content = {"status": "ok", "comms": {}, "localcode": True}
        return self._kernel.session.send(stream, "comm_info_reply", content, request, ident)

    def _add_piece(self, tab: str, text: str, first: bool, last: bool) -> None:
        """A message comes in pieces, since the server drops a browser that sends over 10 MB at once."""
        self._pieces[tab] = [text] if first else [*self._pieces.get(tab, []), text]
        if last:
            self.receive(json.loads("".join(self._pieces.pop(tab))))

    def _publish(self, message: Message) -> None:
        content = {"comm_id": "localcode", "data": message}
        send = partial(self._kernel.session.send, self._kernel.iopub_socket, "comm_msg")
        try:
            send(content)
        except UnicodeEncodeError:  # Half an emoji, as some services stream it, can only go escaped.
            send(json.dumps(content).encode())


def describe(error: Exception) -> str:
    if isinstance(error, LocalCodeError):
        return str(error)
    return "Local Code met a fault of its own:\n" + "".join(traceback.format_exception(error))
