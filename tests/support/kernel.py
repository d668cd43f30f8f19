"""A real kernel, driven as a front end drives it."""

import ast
import os
import queue
import time
from dataclasses import dataclass, field

from jupyter_client import KernelManager


@dataclass
class Run:
    """A cell's outputs as the notebook would save them."""

    outputs: list = field(default_factory=list)
    passing: list = field(default_factory=list)
    """All the Markdown that was ever on screen."""
    prompts: list = field(default_factory=list)
    reply: dict = field(default_factory=dict)

    @property
    def ok(self):
        return self.reply["status"] == "ok"

    @property
    def error(self):
        return "\n".join(self.reply.get("traceback", []))

    @property
    def text(self):
        return "\n".join(
            output.get("text") or output["data"].get("text/markdown") or output["data"].get("text/plain", "")
            for output in self.outputs
            if "text" in output or "data" in output
        )


class Kernel:
    def __init__(self, folder, environment=None, *, load=True):
        self.manager = KernelManager()
        environment = {**os.environ, **(environment or {})}
        environment.pop(
            "PYTEST_CURRENT_TEST", None
        )  # ipykernel would stop capturing child processes' output.
        self.manager.start_kernel(cwd=str(folder), env=environment)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(60)
        self._displays = {}
        if load:
            loaded = self.run("%load_ext localcode")
            assert loaded.ok, loaded.error

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.client.stop_channels()
        if self.manager.has_kernel:
            self.manager.shutdown_kernel(now=True)

    def interrupt(self):
        self.manager.interrupt_kernel()

    def run(self, code, *, answers=None, cell_id=None, watch=None, timeout=240):
        """With no `answers` it is headless. `watch` sees the run as it grows, until it returns True."""
        message = self.client.session.msg(
            "execute_request",
            {
                "code": code,
                "silent": False,
                "store_history": True,
                "allow_stdin": answers is not None,
                "stop_on_error": False,
            },
            metadata={"cellId": cell_id} if cell_id else {},
        )
        self.client.shell_channel.send(message)
        run, answers, deadline = Run(), list(answers or []), time.monotonic() + timeout
        while not self._pump(run, message["header"]["msg_id"]):
            assert time.monotonic() < deadline, f"no end to {code!r}: {run.text}"
            assert self.manager.is_alive(), "the kernel died"
            if self.client.stdin_channel.msg_ready():
                run.prompts.append(self.client.get_stdin_msg()["content"]["prompt"])
                if answers:
                    self.client.input(answers.pop(0))
            if watch and watch(run):
                watch = None
        while (reply := self.client.get_shell_msg(timeout=30))["msg_type"] != "execute_reply":
            pass  # A slow start leaves spare answers to `wait_for_ready`.
        run.reply = reply["content"]
        return run

    def value(self, expression):
        run = self.run(f"print(repr({expression}))")
        assert run.ok, run.error
        return ast.literal_eval(run.text.strip())

    def _pump(self, run, request_id):
        try:
            message = self.client.get_iopub_msg(timeout=0.02)
        except queue.Empty:
            return False
        kind, content = message["msg_type"], message["content"]
        display_id = content.get("transient", {}).get("display_id")
        if "text/markdown" in content.get("data", {}):
            run.passing.append(content["data"]["text/markdown"])
        if kind == "update_display_data":
            self._displays.get(display_id, {}).update(content)
        elif message["parent_header"].get("msg_id") != request_id:
            return False
        elif kind in ("stream", "display_data", "execute_result", "error"):
            run.outputs.append({"output_type": kind, **content})
            self._displays[display_id] = run.outputs[-1]
        return content.get("execution_state") == "idle"
