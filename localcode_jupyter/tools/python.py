"""Run code among the user's variables."""

from dataclasses import replace

from localcode_jupyter.masking import hide_within, known_secrets
from localcode_jupyter.project.environment import agent_environment
from localcode_jupyter.tools.base import Access, Action, Intent, Outcome, Tool, Workbench, refuse_mask
from localcode_jupyter.tools.outputs import outcome_of


class Python(Tool):
    """Run code in the user's IPython kernel, where their variables live. Magics and await work."""

    name = "python"
    code: str

    def plan(self, bench: Workbench) -> Action:
        refuse_mask(self.code)
        return Action(
            Intent(Access.PYTHON, "Python", self.code, "python"), lambda: run_code(self.code, bench)
        )


def run_code(code: str, bench: Workbench, cell_id: str = "") -> Outcome:
    """`cell_id` is that of the cell which holds the code, if one does."""
    execution = bench.namespace.run(code, bench.emit, agent_environment(bench.project))
    outputs = hide_within(list(execution.outputs), known_secrets(bench.namespace.secrets()))
    added = bench.notebook.record(code, replace(execution, outputs=tuple(outputs)), cell_id)
    if execution.interrupted:
        raise KeyboardInterrupt
    outcome = outcome_of(execution)
    return replace(outcome, effects=(*outcome.effects, added.label), changes=(added,)) if added else outcome
