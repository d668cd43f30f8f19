"""Create or replace a text file."""

from localcode_jupyter.tools.base import Action, Tool, Workbench
from localcode_jupyter.tools.paths import writable
from localcode_jupyter.tools.rewriting import TextFile, refuse_mask


class Write(Tool):
    """Create or replace a text file."""

    name = "write"
    path: str
    content: str

    def plan(self, bench: Workbench) -> Action:
        refuse_mask(self.content)
        file = TextFile.open(writable(bench, self.path))
        return file.rewrite("Write", file.with_its_line_ends(self.content), f"Wrote {file.target.label}.")
