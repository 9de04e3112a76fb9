"""The mode `preamble NAME PREAMBLE`: `compile`, with the names that a data set's harness defines.

The preamble's statements join the program's syntax tree on line 0, so the program keeps its line
numbers, and every mode that runs it has the names. Only imports of names that the source mentions
are kept, since a test would pay for the hundreds of others each time.
"""

import ast
import builtins
import contextlib
import itertools
import marshal
import re
import sys
import types
from collections.abc import Iterator


def iter_bindings(
    statement: ast.Import | ast.ImportFrom, identifiers: set[str]
) -> Iterator[tuple[str, str]]:
    """Yields each of `identifiers` that `statement` binds, with an import of that name alone."""
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom) and alias.name == "*":
            module = __import__(statement.module or "")
            public = getattr(module, "__all__", None) or vars(module)
            for name in identifiers.intersection(public):
                if not name.startswith("_"):
                    yield (
                        name,
                        "" if module is builtins else f"from {module.__name__} import {name}",
                    )
        elif (name := alias.asname or alias.name) in identifiers:
            origin = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
            yield name, f"{origin}import {alias.name} as {name}"


def is_free_name(tree: ast.Module, name: str) -> bool:
    """Whether `tree` reads `name` and never binds it."""
    is_read = False
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=identifier, ctx=ast.Load()) if identifier == name:
                is_read = True
            case (
                ast.Name(id=identifier)
                | ast.arg(arg=identifier)
                | ast.alias(asname=identifier)
                | ast.FunctionDef(name=identifier)
            ) if identifier == name:
                return False
    return is_read


def select_statements(preamble: str, source: bytes, tree: ast.Module) -> list[ast.stmt]:
    identifiers = set(re.findall(r"\w+", source.decode(errors="replace"), re.ASCII))
    imports: dict[str, str] = {}
    others = []
    for statement in ast.parse(preamble).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports.update(iter_bindings(statement, identifiers))
        else:
            others.append(statement)
    # Importing a package may fail or be slow, which must not cost a program with a variable `np`.
    used_imports = [
        line
        for name, line in sorted(imports.items())
        if line and (line.split()[1] in sys.stdlib_module_names or is_free_name(tree, name))
    ]
    return move_to_line_zero(ast.parse("\n".join(used_imports)).body + others)


def move_to_line_zero(statements: list[ast.stmt]) -> list[ast.stmt]:
    for statement in statements:
        for node in ast.walk(statement):
            vars(node).update(lineno=0, end_lineno=0, col_offset=0, end_col_offset=0)
    return statements


def must_come_first(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=str())) | ast.ImportFrom(module="__future__"):
            return True
    return False


def wrap_in_function(body: list[ast.stmt]) -> list[ast.stmt]:
    """Returns statements that run `body` in a function. Star imports must stay outside it."""
    function = ast.FunctionDef("__program__", ast.arguments())
    call = ast.parse("__program__()").body[0]
    move_to_line_zero([function, call])
    outside: list[ast.stmt] = []
    for statement in body:
        is_star = isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"
        (outside if is_star else function.body).append(statement)
    return [*outside, function, call]


def compile_program(source: bytes, path: str, preamble: str) -> types.CodeType:
    tree = ast.parse(source, path)
    head = list(itertools.takewhile(must_come_first, tree.body))
    body = tree.body[len(head) :]
    head += select_statements(preamble, source, tree)
    try:
        return compile(ast.Module(head + body, []), path, "exec", dont_inherit=True)
    except SyntaxError:
        # These harnesses run a program as a function's body, and APPS's own solutions rely on it:
        # they have `return` for `exit()` and `nonlocal` for `global`.
        with contextlib.suppress(SyntaxError):
            return compile(
                ast.Module(head + wrap_in_function(body), []), path, "exec", dont_inherit=True
            )
        raise


def main() -> None:
    name, preamble = sys.argv
    try:
        code = compile_program(sys.stdin.buffer.read(), f"/work/{name}", preamble)
    except SyntaxError as error:
        sys.excepthook(type(error), error.with_traceback(None), None)
        sys.exit(1)
    sys.stdout.buffer.write(marshal.dumps(code))
