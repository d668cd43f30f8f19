"""The user's variables in a live IPython shell."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from types import BuiltinFunctionType, FunctionType, LazyImportType, ModuleType

from IPython.core.interactiveshell import InteractiveShell

from localcode_jupyter.events import Output
from localcode_jupyter.kernel.executor import execute
from localcode_jupyter.kernel.hints import hint_for
from localcode_jupyter.kernel.names import names_used
from localcode_jupyter.kernel.recent_error import recent_error
from localcode_jupyter.kernel.summaries import empty_columns, headline, summarize, table_shape
from localcode_jupyter.kernel.tables import library_of, read_table
from localcode_jupyter.markup import code_block
from localcode_jupyter.masking import is_secret
from localcode_jupyter.text import clip, clip_middle
from localcode_jupyter.tools.namespace import Execution, NamesUsed, Surroundings
from localcode_jupyter.tools.tables import Table

_MOST_CHANGES = 8
_LONGEST_FAILED_CELL = 2000
_NOT_HIDDEN = sentinel("_NOT_HIDDEN")


@dataclass(frozen=True)
class _State:
    identity: int
    summary: str = ""
    shape: tuple[int, list[str]] | None = None
    empty_columns: frozenset[str] = frozenset()


class LiveNamespace:
    """Only `run` needs the main thread."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell

    def run(self, code: str, emit: Callable[[Output], None], within: Surroundings = None) -> Execution:
        used = self.names_in(code)
        before = self._states(used.inputs | used.assigned)
        with within or nullcontext():
            execution = execute(self._shell, code, emit)
        after = self._states(used.inputs | used.assigned)
        changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
        lines = [self._change(name, before.get(name), after.get(name)) for name in changed[:_MOST_CHANGES]]
        if len(changed) > _MOST_CHANGES:
            lines.append(f"{len(changed) - _MOST_CHANGES} more variables changed")
        errors = [output for output in execution.outputs if output["output_type"] == "error"]
        hint = self._hint(code, errors[-1]["traceback"][-1]) if errors else ""
        return replace(execution, changes=tuple(lines), hint=hint)

    def names(self) -> list[str]:
        """Tables, then the rest; the newest of each first."""
        variables = self._variables()
        return sorted(variables, key=lambda name: type(variables[name]).__name__ == "DataFrame")[::-1]

    def summaries(self, names: Iterable[str]) -> dict[str, str]:
        variables = self._variables(names)
        return {name: summarize(name, value) for name, value in variables.items()}

    def tables(self, names: Iterable[str]) -> list[Table]:
        return [
            read_table(name, value) for name, value in self._variables(names).items() if library_of(value)
        ]

    def names_in(self, code: str) -> NamesUsed:
        try:
            used = names_used(self._shell.transform_cell(code))
        except SyntaxError, ValueError, RuntimeError, MemoryError:
            return NamesUsed()
        return replace(
            used, undefined=frozenset(name for name in used.inputs if name not in self._shell.user_ns)
        )

    def secrets(self) -> list[str]:
        variables = self._shell.user_ns.copy().items()
        return [value for name, value in variables if type(value) is str and is_secret(str(name), value)]

    def last_error(self) -> str:
        if not recent_error.error:
            return ""
        source = clip_middle(recent_error.source, _LONGEST_FAILED_CELL)
        hint = self._hint(recent_error.source, recent_error.error)
        return f"{code_block(source, 'python')}\n{recent_error.error}\n{hint}".rstrip()

    def _hint(self, code: str, error: str) -> str:
        used = self.names_in(code)
        return hint_for(error, code, used.inputs | used.assigned, self._variables(self.names()))

    def _variables(self, names: Iterable[str] | None = None) -> dict[str, object]:
        space, hidden = self._shell.user_ns.copy(), self._shell.user_ns_hidden
        return {
            name: space[name]
            for name in (space if names is None else names)
            if name in space
            and isinstance(name, str)
            and not name.startswith("_")
            and hidden.get(name, _NOT_HIDDEN) is not space[name]
            and not _is_imported(space[name])
        }

    def _states(self, watched: frozenset[str]) -> dict[str, _State]:
        """Only what the code names is looked into: a kernel may hold thousands of variables."""
        return {
            name: _State(id(value), summarize(name, value), table_shape(value), empty_columns(value))
            if name in watched
            else _State(id(value))
            for name, value in self._variables().items()
        }

    def _change(self, name: str, before: _State | None, after: _State | None) -> str:
        if after is None:
            return f"{name}: deleted"
        if before is None or not (before.shape and after.shape):
            return headline(name, self._shell.user_ns.get(name))
        (rows, columns), (rows_now, columns_now) = before.shape, after.shape
        parts = [f"{rows:,} -> {rows_now:,} rows"] * (rows != rows_now)
        for verb, these, those in (
            ("added", columns_now, set(columns)),
            ("dropped", columns, set(columns_now)),
        ):
            if labels := [label for label in these if label not in those]:
                parts.append(clip(f"{verb} column{'s' * (len(labels) > 1)} {', '.join(labels)}", 200))
        emptied = (after.empty_columns - before.empty_columns).intersection(columns)
        parts += [f"{label} now starts with only missing values" for label in sorted(emptied)]
        return f"{name}: {', '.join(parts) or 'changed'}"


def _is_imported(value: object) -> bool:
    kind = type(value)
    if issubclass(kind, FunctionType | BuiltinFunctionType | type):
        return value.__module__ != "__main__"
    return issubclass(kind, ModuleType | LazyImportType)
