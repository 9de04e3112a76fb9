"""Rewrites test code for shared isolation, so that its checks pass through the runner's hooks.

`_gradebox.function.shared.operands` defines the hooks.
"""

import ast
import re

from ..plan import HOOK_PREFIX
from .names import Names
from .syntax import find_strings, get_last_name, get_parent, get_root

OPERATORS: dict[type, str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Sub: "-",
}
_CHECK_FUNCTION = re.compile(
    r"assert(?!_?(?:Raises|raises|Warns|warns|Logs|NoLogs|Is|NotIs|True|False|ion$))\w+"
    r"|allclose|array_equal|isclose|startswith|endswith|issubset|issuperset|isdisjoint"
)
# These stop silently if the function that they call raises StopIteration.
LAZY_FUNCTIONS = frozenset({"map", "filter", "starmap"})
PATCH_FUNCTIONS = frozenset("patch object multiple dict setattr delattr setitem delitem".split())


def call_hook(name: str, location: ast.AST, *arguments: ast.expr | str) -> ast.Call:
    function = ast.copy_location(ast.Name(HOOK_PREFIX + name, ast.Load()), location)
    nodes = [
        ast.copy_location(ast.Constant(it), location) if isinstance(it, str) else it
        for it in arguments
    ]
    return ast.copy_location(ast.Call(function, nodes, []), location)


class Instrumenter(ast.NodeTransformer):
    def __init__(self, names: Names) -> None:
        self.names = names

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) > 1:
            node.left = call_hook("screen_operand", node.left, node.left)
            node.comparators = [call_hook("screen_operand", it, it) for it in node.comparators]
        elif symbol := OPERATORS.get(type(node.ops[0])):
            return call_hook("apply_operator", node, symbol, node.left, node.comparators[0])
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        symbol = OPERATORS.get(type(node.op))
        return call_hook("apply_operator", node, symbol, node.left, node.right) if symbol else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_candidate_call = self.names.is_candidate(getattr(get_root(node.func), "id", ""))
        self.generic_visit(node)
        name = self.names.get_function_name(node.func)
        if name == "approx":
            return call_hook("adopt_matcher", node, node)
        if is_candidate_call:
            return call_hook("screen_result", node, node)
        if name in LAZY_FUNCTIONS and node.args and type(node.args[0]) is not ast.Starred:
            node.args[0] = call_hook("forbid_stop", node, node.args[0])
        elif _CHECK_FUNCTION.fullmatch(name):
            if type(node.func) is ast.Attribute:
                checked = call_hook("call_method", node, name, node.func.value, *node.args)
            else:
                checked = call_hook("call_check", node, name, node.func, *node.args)
            checked.keywords = node.keywords
            return checked
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        if type(get_parent(node)) is ast.Module:
            hook = ast.Name(f"{HOOK_PREFIX}share_class", ast.Load())
            node.decorator_list.insert(0, ast.copy_location(hook, node))
        return node

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_matcher = self.names.get_function_name(node) == "ANY" and type(node.ctx) is ast.Load
        return call_hook("adopt_matcher", node, node) if is_matcher else node

    visit_Attribute = visit_Name

    def visit_withitem(self, node: ast.withitem) -> ast.AST:
        manager = node.context_expr
        root = getattr(get_root(getattr(manager, "func", manager)), "id", "")
        is_tests_own = root in self.names.library_paths or root == "subtests"
        is_tests_own |= root == "self" and get_last_name(manager).startswith(("assert", "subTest"))
        is_tests_own &= not get_last_name(manager).endswith("ExitStack")
        self.generic_visit(node)
        if not is_tests_own:
            node.context_expr = call_hook("guard_context", manager, node.context_expr)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        # A pattern cannot hold a call.
        node.body = [self.visit(statement) for statement in node.body]
        return node


def instrument_module(tree: ast.Module, names: Names, includes_classes: bool) -> None:
    """The prompt's classes stay as they are, so that the candidate's copies can be recognised."""
    instrumenter = Instrumenter(names)
    tree.body = [
        it if type(it) is ast.ClassDef and not includes_classes else instrumenter.visit(it)
        for it in tree.body
    ]


def find_read_names(names: Names) -> frozenset[str]:
    attributes = [*names.index.find(ast.Attribute), *names.used_helpers.find(ast.Attribute)]
    imported = (path.rpartition(".")[2] for path in names.library_paths.values())
    return frozenset([*(attribute.attr for attribute in attributes), *imported])


def find_patched_names(names: Names, trees: list[ast.Module]) -> frozenset[str]:
    """The attribute names that the test may assign, directly or through `patch` or `monkeypatch`."""
    patched: set[str | None] = set()
    texts: list[str] = []
    has_computed_target = False
    if names.loads_candidate_by_name():
        # runpy replaces `sys.modules["__main__"]` while it runs.
        patched.add("modules")
    for index in names.index, names.used_helpers:
        for node in index.find(ast.Attribute, ast.Subscript):
            if type(node.ctx) is not ast.Load:
                patched.add(get_last_name(node if type(node) is ast.Attribute else node.value))
        for call in index.find(ast.Call):
            if (function := names.get_function_name(call.func)) in PATCH_FUNCTIONS:
                targets = call.args[: 1 if function == "patch" else 2]
                strings = [text for target in targets for text in find_strings(target)]
                has_computed_target |= not strings and function in ("patch", "object", "setattr")
                texts += strings
                patched.update(map(get_last_name, targets[:1]), (it.arg for it in call.keywords))
            elif function == "pop" and type(call.func) is ast.Attribute:
                patched.add(get_last_name(call.func.value))
    if has_computed_target:
        texts += [text for tree in trees for text in find_strings(tree)]
    return frozenset(filter(None, [*patched, *re.findall(r"\w+", " ".join(texts))]))
