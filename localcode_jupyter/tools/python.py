"""Run code among the user's variables."""

from collections.abc import Iterable
from dataclasses import replace

from localcode_jupyter.conversation import FIGURE_SHOWN, Image
from localcode_jupyter.events import Output
from localcode_jupyter.project.environment import agent_environment
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench, refuse_mask
from localcode_jupyter.tools.namespace import Execution

_IMAGE_TYPES = ("image/png", "image/jpeg")
_MOST_IMAGES = 4


class Python(Tool):
    """Run code in the user's IPython kernel, where their variables live. Magics and await work."""

    name = "python"
    code: str

    def plan(self, bench: Workbench) -> Action:
        refuse_mask(self.code)
        return Action(Intent(Access.PYTHON, "Python", self.code, "python"), lambda: self._run(bench))

    def _run(self, bench: Workbench) -> Outcome:
        with agent_environment(bench.project):
            execution = bench.namespace.run(self.code, bench.emit)
        added = bench.notebook.record(self.code, execution)
        if execution.interrupted:
            raise KeyboardInterrupt
        outcome = outcome_of(execution)
        return (
            replace(outcome, effects=(*outcome.effects, added.label), changes=(added,)) if added else outcome
        )


def outcome_of(execution: Execution) -> Outcome:
    outputs = execution.outputs
    bundles = [output.get("data", {}) for output in outputs]
    images = [Image(kind, bundle[kind]) for bundle in bundles for kind in _IMAGE_TYPES if kind in bundle]
    status = f"The command ended with status {execution.exit_status}." * bool(execution.exit_status)
    return Outcome(
        text_of(outputs),
        remark="; ".join(execution.changes),
        effects=(*execution.changes, *filter(None, [status, execution.hint])),
        is_error=bool(status) or any(output["output_type"] == "error" for output in outputs),
        images=tuple(images[-_MOST_IMAGES:]),
    )


def text_of(outputs: Iterable[Output]) -> str:
    lines = "".join(map(_text_of, outputs)).replace("\r\n", "\n").split("\n")
    # A progress bar leaves only its last state.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip("\n")


def _text_of(output: Output) -> str:
    if output["output_type"] == "stream":
        return "".join(output["text"])
    if output["output_type"] == "error":
        return "\n".join(output["traceback"]) + "\n"
    data = output["data"]
    if any(kind.startswith("image/") for kind in data):
        return f"{FIGURE_SHOWN}\n"
    return "".join(data.get("text/markdown") or data.get("text/plain", "")) + "\n"
