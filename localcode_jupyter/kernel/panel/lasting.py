"""Which of the code that the agent ran must be in a cell, for Restart & Run All to end in the same state."""

import ast
import re
from collections.abc import Iterator, Sequence

from IPython.core.inputtransformer2 import TransformerManager

from localcode_jupyter.events import Output
from localcode_jupyter.tools.notebook import Insert

_ONLY_SHOW = frozenset({"print", "pprint", "display", "help", "info"})
# These change something and also return a value, so that they pass for a look.
_CHANGE_AND_RETURN = re.compile(
    r"(partial_)?fit(_\w+)?|train|step|pop\w*|set\w*|next|seed|write\w*|execute\w*|dump|run_\w+_magic|system"
)
_BINDINGS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def lasting_cell(code: str, outputs: Sequence[Output], count: int | None = None) -> Insert | None:
    """The cell that repeats what `code` did. Of code that failed, that is the part which ran."""
    code = re.sub(r"\A\s*\n", "", code).rstrip()  # IPython numbers lines from the first that is not blank.
    error = next((output for output in outputs if output["output_type"] == "error"), None)
    if error is None:
        return Insert("code", code, outputs=outputs, execution_count=count)
    statements = _parse(code)
    if not statements:
        return None
    line = _failed_line(error)
    failed = [each for each in statements if each.lineno <= line <= (each.end_lineno or 0)]
    if len(failed) != 1 or hasattr(failed[0], "body") or code.startswith("%%"):
        # Half of a loop or line cannot be cut out. The tag lets Run All and nbconvert go on past the error.
        return Insert("code", code, outputs=outputs, execution_count=count, tags=["raises-exception"])
    ran = "\n".join(code.split("\n")[: failed[0].lineno - 1]).rstrip()
    shown = [output for output in outputs if output is not error]
    return Insert("code", ran, outputs=shown, execution_count=count) if _parse(ran) else None


def leaves_a_mark(cell: Insert, changes: Sequence[str]) -> bool:
    """Whether it assigned, changed or drew something. In doubt it did: a spare cell is the smaller harm."""
    if changes or not cell.outputs or any(map(_is_figure, cell.outputs)):
        return True
    statements = _parse(cell.source)
    answered = any(output["output_type"] == "execute_result" for output in cell.outputs)
    answer = statements[-1] if answered and statements else None
    return any(_acts(node) for statement in statements for node in _walk(statement) if node is not answer)


def _parse(code: str) -> list[ast.stmt]:
    try:
        return ast.parse(TransformerManager().transform_cell(code)).body
    except SyntaxError, ValueError:
        return []


def _failed_line(error: Output) -> int:
    found = re.match(r"Line (\d+):", "".join(error["traceback"]))
    return int(found[1]) if found else 0


def _is_figure(output: Output) -> bool:
    return any(kind.startswith(("image/", "application/vnd.")) for kind in output.get("data", {}))


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """Every node, less the variables of comprehensions, which do not outlive them."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.comprehension) and child is node.target):
            yield from _walk(child)


def _acts(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call() as call) | ast.Expr(value=ast.Await(value=ast.Call() as call)):
            return _name(call) not in _ONLY_SHOW  # A call whose value is dropped was made for its effect.
        case ast.Call():
            return bool(_CHANGE_AND_RETURN.fullmatch(_name(node)))
        case ast.keyword(arg="inplace" | "out"):
            return True
    return isinstance(node, _BINDINGS) or isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def _name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))
