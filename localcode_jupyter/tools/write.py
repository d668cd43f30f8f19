"""Create or replace a text file."""

lazy import nbformat

from localcode_jupyter.errors import ToolError
from localcode_jupyter.tools.base import Action, Tool, Workbench, refuse_mask
from localcode_jupyter.tools.paths import writable
from localcode_jupyter.tools.rewriting import TextFile


class Write(Tool):
    """Create or replace a text file."""

    name = "write"
    path: str
    content: str

    def plan(self, bench: Workbench) -> Action:
        refuse_mask(self.content)
        file = TextFile.open(writable(bench, self.path))
        if file.target.path.suffix.lower() == ".ipynb":
            _check_notebook(self.content)
        return file.rewrite("Write", file.with_its_line_ends(self.content), f"Wrote {file.target.label}.")


def _check_notebook(content: str) -> None:
    try:
        if fault := next(nbformat.validator.iter_validate(nbformat.reader.reads(content)), None):
            raise fault
    except (ValueError, AttributeError, TypeError, RecursionError, nbformat.ValidationError) as error:
        raise ToolError(f"Jupyter could not open that. It must be a valid notebook: {error}") from error
