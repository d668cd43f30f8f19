"""Which variables a piece of code uses."""

import ast

from localcode_jupyter.tools.namespace import NamesUsed

_SIMPLE_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)


def names_used(source: str) -> NamesUsed:
    inputs: set[str] = set()
    assigned: set[str] = set()
    for statement in ast.parse(source).body:
        _visit(statement, inputs, assigned, frozenset())
    return NamesUsed(frozenset(inputs), frozenset(assigned))


def _visit(node: ast.AST, inputs: set[str], assigned: set[str], local: frozenset[str]) -> None:
    """In the order in which Python evaluates, as far as that matters here."""
    if isinstance(node, ast.Name) and node.id not in local:
        if not isinstance(node.ctx, ast.Load):
            assigned.add(node.id)
        elif node.id not in assigned:
            inputs.add(node.id)
    elif isinstance(node, ast.alias):
        assigned.add((node.asname or node.name).partition(".")[0])
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        assigned.add(node.name)
    local |= _locals_of(node)
    for child in _children(node):
        _visit(child, inputs, assigned, local)


def _children(node: ast.AST) -> list[ast.AST]:
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        return [ast.Name(node.target.id, ast.Load()), node.value, node.target]
    if isinstance(node, _SIMPLE_ASSIGNMENTS):
        return children[::-1]
    return children


def _locals_of(node: ast.AST) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        scope: list[ast.AST] = [node]
    else:
        scope = [generator.target for generator in getattr(node, "generators", [])]
    parts = [*ast.walk(root) for root in scope]
    stored = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    return stored | {part.arg for part in parts if isinstance(part, ast.arg)}
