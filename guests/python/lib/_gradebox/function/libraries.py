"""Well-known library names, which tests often use without importing them."""

import importlib
import sys
from typing import Any

# A module name, and the attribute of it that a name refers to. None means the module itself.
type Binding = tuple[str, str | None]

MODULE_NAMES = sys.stdlib_module_names
FRAMEWORK_PACKAGES = ("_pytest", "pluggy", "pytest", "pytest_asyncio", "unittest")
_ALIASES = {"np": "numpy", "numpy": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
_ALIASES |= {"pytest": "pytest", "mock": "unittest.mock"}
# Where two modules have a name, the first is the default.
_EXPORTS = {
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "math": """
        acos asin atan atan2 ceil comb cos degrees dist exp fabs factorial floor fsum gcd hypot inf
        isclose isfinite isinf isnan isqrt lcm log log10 log2 nan perm pi prod radians sin sqrt tan
        trunc
    """,
    "cmath": "exp isclose log sqrt",
    "itertools": """
        accumulate chain combinations combinations_with_replacement groupby islice pairwise
        permutations product zip_longest
    """,
    "functools": "cmp_to_key lru_cache partial reduce",
    "heapq": "heapify heappop heappush nlargest nsmallest",
    "bisect": "bisect_left bisect_right insort",
    "operator": "attrgetter itemgetter",
    "typing": "Any Callable Dict Iterable Iterator List Optional Sequence Set Tuple Union",
    "fractions": "Fraction",
    "decimal": "Decimal",
    "copy": "deepcopy",
    "datetime": "date datetime timedelta timezone",
    "io": "BytesIO StringIO",
    "pathlib": "Path",
    "string": "ascii_letters ascii_lowercase ascii_uppercase",
    "unittest": "TestCase",
    "unittest.mock": "MagicMock Mock mock_open patch",
    "pytest": "approx",
    "numpy": "allclose array_equal isclose sqrt",
}
WELL_KNOWN: dict[str, list[Binding]] = {name: [(module, None)] for name, module in _ALIASES.items()}
for _module, _names in _EXPORTS.items():
    for _name in _names.split():
        WELL_KNOWN.setdefault(_name, []).append((_module, _name))


def load_binding(binding: Binding) -> Any:
    module_name, attribute = binding
    module = importlib.import_module(module_name)
    return module if attribute is None else getattr(module, attribute)


def find_bindings(name: str, attributes: set[str]) -> list[Binding]:
    """Returns what `name` may refer to in code that reads these `attributes` of it."""
    if name in MODULE_NAMES and attributes:
        try:
            module = importlib.import_module(name)
        except ImportError:
            return [(name, None)]
        if any(hasattr(module, attribute) for attribute in attributes):
            return [(name, None), *WELL_KNOWN.get(name, [])]
    return WELL_KNOWN.get(name, [])


def find_imported_binding(value: object, bindings: list[Binding]) -> int:
    """Returns the index in `bindings` of the one that gives `value`, or 0. Imports nothing."""
    for index, (module_name, attribute) in enumerate(bindings):
        module = sys.modules.get(module_name)
        if module and value is (module if attribute is None else getattr(module, attribute, None)):
            return index
    return 0
