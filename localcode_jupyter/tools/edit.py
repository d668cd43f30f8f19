"""Change one part of a text file."""

import re
from itertools import islice

from localcode_jupyter.errors import ToolError
from localcode_jupyter.tools.base import Access, Action, Intent, Tool, Workbench, refuse_mask
from localcode_jupyter.tools.paths import readable, writable
from localcode_jupyter.tools.rewriting import TextFile

_MOST_PLACES_NAMED = 5


class Edit(Tool):
    """In a file, replace the text `old`, which must occur once, with `new`."""

    name = "edit"
    path: str
    old: str
    new: str

    def plan(self, bench: Workbench) -> Action:
        refuse_mask(self.old + self.new)
        target = writable(bench, self.path)
        if readable(bench, self.path).access is Access.READ_PRIVATE:
            # Whether `old` is found tells what the file holds.
            bench.require(Intent(Access.READ_PRIVATE, f"Read {target.label}"))
        file = TextFile.open(target)
        if file.content is None:
            raise ToolError(f"There is no file {target.label}. Use write to create it.")
        text = file.text if bench.replaying and self._is_made(file) else self._made(file)
        return file.rewrite("Edit", text, f"Edited {target.label}.")

    def _is_made(self, file: TextFile) -> bool:
        """An earlier run of the cell left `new` in the file, in place of `old` or around it."""
        old, new = file.with_its_line_ends(self.old), file.with_its_line_ends(self.new)
        return new in file.text and (old in new or old not in file.text)

    def _made(self, file: TextFile) -> str:
        start, end = self._place(file)
        return file.text[:start] + file.with_its_line_ends(self.new) + file.text[end:]

    def _place(self, file: TextFile) -> tuple[int, int]:
        label = file.target.label
        if not self.old and file.text:
            raise ToolError(f"`old` is empty. Give the text in {label} that is to be replaced.")
        # A model cannot see line ends, nor the spaces before them.
        lines = re.split(r"[ \t]*\r?\n", self.old)
        loose = r"[ \t]*\r?\n".join(map(re.escape, lines))
        for pattern in (re.escape(file.with_its_line_ends(self.old)), loose):
            found = list(islice(re.finditer(f"(?=({pattern}))", file.text), _MOST_PLACES_NAMED))
            if len(found) == 1:
                return found[0].span(1)
            if found:
                numbers = ", ".join(str(file.text.count("\n", 0, match.start()) + 1) for match in found)
                raise ToolError(f"`old` occurs more than once in {label} (lines {numbers}). Give more of it.")
        raise ToolError(f"`old` is not in {label}. Read the file, and copy the text exactly.")
