"""The hooks that instrumented test code calls around its checks.

An object whose class the candidate wrote sees the expected value when it is compared, and can
return True. One that equals arbitrary values fails the test. If the problem does not name its class
and it equals plain data, the comparison cannot be verified, and the test is `unsupported`.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import TestCase, mock
from unittest.case import _BaseTestCaseContext

from _guard import is_library_class
from _pytest.raises import AbstractRaises

from ..access import Failure
from ..descriptors import get_class_dict, get_mro
from ..explain import find_location
from ..report import Evidence, Outcome
from ..values import ATOMS
from ..wildcards import PREDICATE_METHODS, equals_neighbor, equals_sentinel, is_wildcard
from .candidate_objects import MATCHER_TYPES, find_untrusted_objects, has_candidate_method
from .interception import INTERCEPTED_METHODS, intercept_methods

# For each operator: its function, and the key of its check in `wildcards`.
OPERATORS: dict[str, tuple[Callable[[Any, Any], Any], str]] = {
    "==": (operator.eq, "=="),
    "!=": (operator.ne, "=="),
    "<": (operator.lt, "<"),
    "<=": (operator.le, "<"),
    ">": (operator.gt, "<"),
    ">=": (operator.ge, "<"),
    "-": (operator.sub, "-"),
}
# These expect an exception, so only the test may supply one.
CONTEXT_TYPES = (AbstractRaises, _BaseTestCaseContext)
HASHED_TYPES = frozenset({str, bytes, range, set, frozenset, dict})


class OperandHooks:
    def __init__(self, is_named_class: Callable[[type], bool]) -> None:
        self.is_named_class = is_named_class
        # Whether a value equals instances of its class that it should differ from.
        self.ignores_state: Callable[[object], bool] = lambda value: False
        # The failure that overrides a pass, even if the test catches the AssertionError.
        self.override: Failure | None = None
        # The actual and the expected value of the last check that failed.
        self.failed_operands: tuple[Any, Any] | None = None
        self.own_matchers: dict[int, object] = {}

    def get_hooks(self) -> dict[str, Callable[..., Any]]:
        hooks: list[Callable[..., Any]] = [
            self.apply_operator,
            self.screen_operand,
            self.screen_result,
        ]
        hooks += [self.call_check, self.call_method]
        hooks += [self.adopt_matcher, self.forbid_stop, self.guard_context]
        return {hook.__name__: hook for hook in hooks}

    def reject_wildcard(self, value: object) -> None:
        message = f"a result of type {type(value).__name__} agrees with any value"
        self.override = Outcome.FAILED, Evidence(message)
        raise AssertionError(message)

    def mark_unverifiable(self, value: object) -> None:
        message = f"needs to trust how {type(value).__name__}, a class that the test does not name,"
        evidence = Evidence(f"{message} compares itself with other values")
        self.override = self.override or (Outcome.UNSUPPORTED, evidence)

    def screen_operands(self, operands: Sequence[object], check: str) -> Callable[[], None]:
        """Must precede a check of `operands`. Returns the function to call if they then agree."""
        groups = [find_untrusted_objects(operand, self.own_matchers) for operand in operands]
        classes = [{id(type(untrusted)) for untrusted in group} for group in groups]
        untrusted_objects = [
            (untrusted, type(untrusted)) for group in groups for untrusted in group
        ]

        def verify_objects() -> None:
            for untrusted, cls in untrusted_objects:
                has_own_class_operand = sum(id(cls) in group for group in classes) > 1
                is_named = self.is_named_class(cls)
                if issubclass(cls, MATCHER_TYPES) or (
                    equals_sentinel(untrusted) or (check == "==" and self.ignores_state(untrusted))
                    if has_own_class_operand
                    else is_wildcard(untrusted, "==" if is_named else check)
                ):
                    self.reject_wildcard(untrusted)
                atoms = (it for it in operands if type(it) in ATOMS and check == "==")
                if is_named and any(equals_neighbor(untrusted, atom) for atom in atoms):
                    self.reject_wildcard(untrusted)
                if not is_named and not has_own_class_operand:
                    self.mark_unverifiable(untrusted)

        return verify_objects

    def screen_result(self, result: object) -> object:
        """Screens the `result` of a call of the candidate, which library code may compare later."""
        if type(result) in ATOMS:
            return result
        if isinstance(result, CONTEXT_TYPES):
            self.reject_wildcard(result)
        for untrusted in find_untrusted_objects(result, self.own_matchers, INTERCEPTED_METHODS):
            if isinstance(untrusted, MATCHER_TYPES):
                self.reject_wildcard(untrusted)
            if not self.is_named_class(type(untrusted)):
                intercept_methods(type(untrusted), self.mark_unverifiable)
        return result

    def apply_operator(self, symbol: str, left: Any, right: Any) -> Any:
        if symbol.endswith("in"):
            return self.check_membership(right, left) == (symbol == "in")
        function, check = OPERATORS[symbol]
        is_plain = type(left) in ATOMS and type(right) in ATOMS
        verify_objects = None if is_plain else self.screen_operands((left, right), check)
        result = function(left, right)
        if verify_objects and not (check == "==" and result is (symbol == "!=")):
            verify_objects()
        if result is False:
            self.failed_operands = left, right
        return result

    def check_membership(self, container: Any, item: object) -> bool:
        cls = type(container)
        if has_candidate_method(cls, "__contains__"):
            is_found = item in container
            if is_found and not self.is_named_class(cls):
                if is_wildcard(container, "in"):
                    self.reject_wildcard(container)
                if not hasattr(cls, "__iter__") or not self.check_membership(list(container), item):
                    self.mark_unverifiable(container)
            return is_found
        if not hasattr(cls, "__contains__") or isinstance(container, Iterator):
            return any(it is item or self.apply_operator("==", it, item) for it in container)
        # To be found by its hash, an element would need to know the expected value already.
        is_searched = cls not in HASHED_TYPES or type(item) not in ATOMS
        verify_objects = self.screen_operands((item, container) if is_searched else (), "==")
        is_found = item in container
        if is_found:
            verify_objects()
        return is_found

    def screen_operand(self, value: object) -> object:
        """Screens `value`, an operand of a chained comparison."""
        if type(value) not in ATOMS:
            self.screen_operands((value,), "<")()
        return value

    def call_method(self, name: str, receiver: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Calls a method such as `assertEqual`, `assert_called_with` or `startswith`."""
        function = getattr(receiver, name)
        operands: list[object] = [*args, *kwargs.values()]
        if isinstance(receiver, mock.NonCallableMock):
            # The candidate may have replaced the method on a mock that it was given.
            owners = (it for it in get_mro(type(receiver)) if is_library_class(it))
            if owner := next((it for it in owners if name in get_class_dict(it)), None):
                function = get_class_dict(owner)[name].__get__(receiver)
            state = vars(receiver)
            calls = [state.get(f"_mock_{it}") for it in ("call_args", "await_args", "mock_calls")]
            operands = [operands, [calls, state.get("_mock_call_args_list")]]
        elif isinstance(receiver, TestCase) and len(args) > 1:
            if name in ("assertIn", "assertNotIn"):
                if isinstance(args[1], Iterator):
                    args = (args[0], list(args[1]), *args[2:])
                if name == "assertNotIn" or not self.check_membership(args[1], args[0]):
                    function(*args, **kwargs)
                return None
            if name == "assertCountEqual":
                args = (list(args[0]), list(args[1]), *args[2:])
                operands = list(args)
            elif name == "assertSequenceEqual":
                operands += [list(it) for it in args[:2] if hasattr(it, "__len__")]
        elif name in PREDICATE_METHODS:
            cls = type(receiver)
            is_own = name in getattr(receiver, "__dict__", ()) or not hasattr(cls, name)
            if (is_own or has_candidate_method(cls, name)) and not self.is_named_class(cls):
                self.mark_unverifiable(receiver)
            operands.append(receiver)
        return self.run_check(name, operands, lambda: function(*args, **kwargs))

    def call_check(self, name: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Calls a function such as `isclose` or `assert_array_equal`."""
        return self.run_check(name, [*args, *kwargs.values()], lambda: function(*args, **kwargs))

    def run_check(self, name: str, operands: list[object], check: Callable[[], Any]) -> Any:
        verify_objects = self.screen_operands(operands, "-" if "Almost" in name else "==")
        earlier_operands = self.failed_operands
        try:
            result = check()
        except AssertionError:
            # In a helper of the test's own, the comparison that failed has recorded its operands.
            if self.failed_operands is earlier_operands:
                self.failed_operands = (operands[0], operands[1]) if len(operands) > 1 else None
            raise
        if "Not" not in name and "_not_" not in name and result is not False:
            verify_objects()
        return result

    def adopt_matcher(self, matcher: object) -> object:
        """Registers the test's own `ANY` or `approx(...)`, which the candidate must not return."""
        if matcher is mock.ANY:
            matcher = type(matcher)()
        if isinstance(matcher, MATCHER_TYPES):
            self.screen_operands((getattr(matcher, "expected", None),), "==")()
            self.own_matchers[id(matcher)] = matcher
        return matcher

    def forbid_stop(self, function: Any) -> Any:
        def call_function(*args: Any) -> Any:
            try:
                return function(*args)
            except StopIteration as error:
                raise RuntimeError("a mapped function raised StopIteration") from error

        is_builtin = isinstance(function, type) and is_library_class(function)
        return function if is_builtin or not callable(function) else call_function

    def guard_context(self, manager: Any) -> Any:
        """Wraps `manager`, so that the candidate cannot suppress the failure of a check."""
        is_manager = hasattr(type(manager), "__exit__") or hasattr(type(manager), "__aexit__")
        is_tests_own = isinstance(manager, CONTEXT_TYPES)
        return GuardedContext(manager) if is_manager and not is_tests_own else manager


def may_suppress(error: BaseException | None) -> bool:
    """A check that fails, or that an exception interrupts, must fail the test."""
    if not isinstance(error, Exception) or isinstance(error, AssertionError):
        return False
    location = find_location(error)
    return not (location and location.line.startswith(("assert", "self.assert")))


class GuardedContext:
    def __init__(self, manager: Any) -> None:
        self.manager = manager

    def __enter__(self) -> Any:
        return self.manager.__enter__()

    def __exit__(self, cls: Any, error: BaseException | None, traceback: Any) -> bool:
        return bool(self.manager.__exit__(cls, error, traceback)) and may_suppress(error)

    async def __aenter__(self) -> Any:
        return await self.manager.__aenter__()

    async def __aexit__(self, cls: Any, error: BaseException | None, traceback: Any) -> bool:
        return bool(await self.manager.__aexit__(cls, error, traceback)) and may_suppress(error)
