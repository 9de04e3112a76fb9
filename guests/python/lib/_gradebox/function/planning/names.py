"""Classifies each name in test code as the test's, a library's or the candidate's."""

import ast
import builtins
import importlib
import importlib.util
import sys

from ... import unsupported
from .. import libraries
from ..plan import SUPPORT_PREFIX
from .request import Request
from .syntax import DEFINITIONS, Index, find_loads, find_strings, get_attribute_path, get_last_name

BUILTIN_NAMES = frozenset({*vars(builtins), "__file__", "__builtins__", "__class__"})
LOADING_FUNCTIONS = frozenset(
    "__import__ exec import_module importorskip run_module run_path spec_from_file_location".split()
)


class Names:
    def __init__(
        self,
        request: Request,
        helpers: ast.Module,
        tests: list[ast.Module],
        candidate_modules: set[str],
    ) -> None:
        self.request = request
        self.roots = tests
        self.index = Index(tests)
        self.helper_index = Index([helpers])
        self.used_helpers = Index(find_used_helpers(helpers, self.index))
        self.subjects = request.get_subjects()
        self.candidate_modules = candidate_modules
        # The dotted path of each name that refers to a library's object.
        self.library_paths: dict[str, str] = {}
        # The library names that no import binds.
        self.unimported: set[str] = set()
        # The names that refer to the candidate's objects, and to its module.
        self.candidate_names: set[str] = set()
        self.module_aliases: set[str] = set()
        # The modules that are not a library and that the problem does not name as the candidate.
        self.unknown_modules: set[str] = set()
        self.imports: list[str] = []
        self.has_star_import = False

        for index in self.helper_index, self.index:
            for statement in index.find(ast.Import, ast.ImportFrom):
                self.add_import(statement, may_be_candidate=index is self.index)
        self.helper_names = {it.name for it in helpers.body if isinstance(it, DEFINITIONS)}
        self.helper_names |= find_module_variables(helpers)
        self.helper_names.discard(request.entry_point or "")
        self.library_paths.pop(request.entry_point or "", None)
        self.bound_names = self.index.find_bound_names() | self.helper_names
        self.free_names: set[str] = set()
        for name, loads in self.index.loads.items():
            self.classify_name(name, loads)
        self.candidate_names |= self.free_names

    def add_import(self, statement: ast.Import | ast.ImportFrom, may_be_candidate: bool) -> None:
        for alias in statement.names:
            is_from = isinstance(statement, ast.ImportFrom)
            module = (getattr(statement, "module", None) or "") if is_from else alias.name
            package = module.partition(".")[0]
            name = alias.asname or (alias.name if is_from else package)
            if may_be_candidate and self.may_be_candidate(package):
                if name == "*":
                    self.has_star_import = True
                else:
                    (self.candidate_names if is_from else self.module_aliases).add(name)
                continue
            self.imports.append(module)
            if name == "*":
                exported = find_exported_names(module) & self.index.loads.keys()
                self.library_paths.update({name: f"{module}.{name}" for name in exported})
            elif is_from:
                self.imports.append(f"{module}.{alias.name}")
                self.library_paths[name] = f"{module}.{alias.name}"
            else:
                self.library_paths[name] = module if alias.asname else package

    def may_be_candidate(self, package: str) -> bool:
        if package in self.candidate_modules:
            return True
        if package.startswith(SUPPORT_PREFIX):
            return False
        file_roots = {path.partition("/")[0].removesuffix(".py") for path in self.request.files}
        known = sys.stdlib_module_names, unsupported.KNOWN_PACKAGES, file_roots, ("", "conftest")
        if any(package in names for names in known) or importlib.util.find_spec(package):
            return False
        self.unknown_modules.add(package)
        return True

    def classify_name(self, name: str, loads: list[ast.Name]) -> None:
        tables = self.bound_names, self.library_paths, self.candidate_names, self.module_aliases
        if any(name in table for table in tables):
            return
        if name in self.subjects:
            self.free_names.add(name)
        elif name not in BUILTIN_NAMES and not name.startswith("__"):
            attributes = {path[0] for load in loads if (path := get_attribute_path(load))}
            if bindings := libraries.find_bindings(name, attributes):
                module, attribute = bindings[0]
                self.imports.append(module)
                self.library_paths[name] = f"{module}.{attribute}" if attribute else module
                self.unimported.add(name)
            else:
                self.free_names.add(name)

    def add_subject(self, name: str) -> None:
        """Makes an unimported library name the candidate's."""
        del self.library_paths[name]
        self.unimported.remove(name)
        for names in self.subjects, self.free_names, self.candidate_names:
            names.add(name)

    def get_function_name(self, function: ast.AST) -> str:
        """The last name of `function`, as its library spells it if the test imports it by an alias."""
        name = get_last_name(function)
        is_alias = type(function) is ast.Name and name in self.library_paths
        return self.library_paths[name].rpartition(".")[2] if is_alias else name

    def loads_candidate_by_name(self) -> bool:
        """As in `importlib.import_module("solution")` or `runpy.run_path("solution.py")`."""
        for call in self.index.find(ast.Call):
            if self.get_function_name(call.func) in LOADING_FUNCTIONS:
                return any(
                    text.removesuffix(".py").rpartition("/")[2] in self.candidate_modules
                    for root in self.roots
                    for text in find_strings(root)
                )
        return False

    def is_builtin(self, name: str) -> bool:
        tables = self.bound_names, self.library_paths, self.candidate_names, self.module_aliases
        return name in BUILTIN_NAMES and not any(name in table for table in tables)

    def is_candidate(self, name: str) -> bool:
        return name in self.candidate_names or name in self.module_aliases

    def uses_candidate(self, root: ast.AST) -> bool:
        return any(self.is_candidate(load.id) for load in find_loads(root))

    def find_candidate_classes(self) -> set[str]:
        """The candidate's classes that the test or the reference solution names."""
        used = set(self.candidate_names)
        for alias in self.module_aliases & self.index.loads.keys():
            for load in self.index.loads[alias]:
                used.update(get_attribute_path(load)[:1])
        for statement in self.index.find(ast.ImportFrom):
            used.update(it.name for it in statement.names if it.asname in self.candidate_names)
        used -= self.request.find_reference_names("def")
        capitalized = {name for name in used if name[0].isupper()}
        return (capitalized | self.request.find_reference_names("class")) - {"Solution"}


def find_exported_names(module_name: str) -> set[str]:
    try:
        module = importlib.import_module(module_name)
    except (ImportError, ValueError):
        return set()
    return set(getattr(module, "__all__", None) or dir(module))


def find_module_variables(module: ast.Module) -> set[str]:
    return set(Index(it for it in module.body if not isinstance(it, DEFINITIONS)).stores)


def find_used_helpers(helpers: ast.Module, tests: Index) -> list[ast.stmt]:
    """The helper functions and classes that the test code uses, directly or through each other."""
    unused = {it.name: it for it in helpers.body if isinstance(it, DEFINITIONS)}
    pending, used = list(unused.keys() & tests.loads.keys()), []
    while pending:
        if definition := unused.pop(pending.pop(), None):
            used.append(definition)
            pending.extend(load.id for load in find_loads(definition))
    return sorted(used, key=lambda definition: definition.lineno)
