"""Tab completion inside a message."""

import re

from IPython.core.completer import SimpleCompletion, SimpleMatcherResult
from IPython.core.getipython import get_ipython

from localcode_jupyter.agent.commands import COMMANDS
from localcode_jupyter.kernel.magic import magic_for
from localcode_jupyter.project.skills import load_skills


def complete(line: str) -> SimpleMatcherResult:
    if skill := re.search(r"(?<!\S)\$[\w.-]*$", line):
        project = magic_for(get_ipython()).session.project
        return _starting_with(
            skill[0], [f"${name}" for name in load_skills(project, lambda _: False).by_name], "skill"
        )
    if command := re.search(r"(?<=%agent )/\w*$", line):
        return _starting_with(command[0], [f"/{name}" for name in COMMANDS], "command")
    return {"completions": []}


def _starting_with(typed: str, names: list[str], kind: str) -> SimpleMatcherResult:
    completions = [SimpleCompletion(name, type=kind) for name in names if name.startswith(typed)]
    return {"completions": completions, "matched_fragment": typed, "suppress": True}
