"""Evaluates a CRUXEval prediction: a bare expression, or an assertion that contains one."""

import ast
from typing import Any

LITERAL_NAMES = frozenset(
    "bool bytearray bytes complex dict float frozenset int list range set str tuple".split()
)


def parse_answer(operand_index: int) -> ast.expr:
    """Returns the answer, or its operand at `operand_index` if the answer is a comparison."""
    with open("answer.txt", encoding="utf-8", errors="replace") as file:
        statements = ast.parse(file.read().strip(), "answer.txt").body
    match statements[-1:]:
        case [ast.Assert(expression) | ast.Expr(expression)]:
            match expression:
                case ast.Compare(left, [ast.Eq()], [right]):
                    return (left, right)[operand_index]
            return expression
    raise ValueError("the answer is not an expression or an assertion")


def evaluate_expression(expression: ast.expr, variables: dict[str, Any]) -> Any:
    return eval(compile(ast.Expression(expression), "answer.txt", "eval"), variables)


def predict_output() -> Any:
    """Only a literal is evaluated, so that the answer cannot run a copy of the function."""
    expression = parse_answer(1)
    for node in ast.walk(expression):
        match node:
            case ast.Name("f"):
                raise ValueError("the answer calls f: for input prediction, set predict to input")
            case ast.Name(name) if name in LITERAL_NAMES:
                pass
            case ast.Name() | ast.Attribute() | ast.Lambda():
                raise ValueError(f"the answer is not a literal: it has {ast.unparse(node)}")
    return evaluate_expression(expression, {})


def predict_input(code: str) -> Any:
    """Returns the arguments of the answer's call. They may use the global variables of `code`."""
    match parse_answer(0):
        case ast.Call(ast.Name("f")) as call:
            variables: dict[str, Any] = {}
            exec(code, variables)
            variables["f"] = lambda *args, **kwargs: (args, kwargs)
            return evaluate_expression(call, variables)
    raise ValueError("the answer is not a call of f")
