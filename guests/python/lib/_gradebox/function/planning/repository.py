"""Plans a test file of a repository: which of its imports are test code, and which the candidate.

Support modules, which are conftest files and the helpers that tests import, become part of the
plan. Their imports are rewritten to names that only the test runner resolves.
"""

import ast
import posixpath
import re
from typing import Any

from ..libraries import FRAMEWORK_PACKAGES
from ..plan import SUPPORT_DIRECTORY, SUPPORT_PREFIX, Plan
from .names import Names
from .request import BrokenTestError, Request
from .syntax import FUNCTIONS

SOURCE_DIRECTORY = "src"
_CLASS = re.compile(r"^\s*class +(\w+)", re.MULTILINE)


def list_parents(path: str) -> list[str]:
    """The directories that contain `path`, outermost first. The root is the empty string."""
    components = path.split("/")
    return ["/".join(components[:count]) for count in range(len(components))]


def to_module_path(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__")


class RepositoryPlanner:
    def __init__(self, request: Request) -> None:
        repository: dict[str, Any] = request.repository or {}
        self.test_path: str = repository["test_path"]
        self.test_code: dict[str, str] = repository["test_code"]
        self.sources: dict[str, str] = repository["sources"]
        self.has_reference: bool = repository["has_reference"]
        self.support_files = {to_module_path(it): it for it in self.test_code}
        source_directories = {parent for path in self.sources for parent in list_parents(path)}
        test_directories = {parent for path in self.test_code for parent in list_parents(path)}
        self.support_directories = test_directories - source_directories - {""}
        # As pytest does, search the first directory above the test that is not a package.
        self.search_directories = ["", SOURCE_DIRECTORY]
        for directory in reversed(list_parents(self.test_path)):
            if not self.is_package(directory) or not directory:
                self.search_directories = list(dict.fromkeys([directory, *self.search_directories]))
                break
        # The path of each support module by its private name. A directory has no path.
        self.support_paths: dict[str, str] = {}
        self.conftest_names: list[str] = []

    def is_package(self, directory: str) -> bool:
        path = posixpath.join(directory, "__init__.py")
        return path in self.test_code or path in self.sources

    def find_candidate_modules(self) -> set[str]:
        """The top-level modules and regular packages, which hide a library of the same name."""
        module_paths = (to_module_path(path).rpartition("/") for path in self.sources)
        names = {name for parent, _, name in module_paths if parent in self.search_directories}
        return names - {*FRAMEWORK_PACKAGES, "__main__"}

    def add_support_module(self, module_path: str) -> str | None:
        """Returns the private name of the module at `module_path`, if it is test code."""
        if module_path not in self.support_files and module_path not in self.support_directories:
            return None
        if "/" in module_path:
            self.add_support_module(posixpath.dirname(module_path))
        # A dot would make the name that of a submodule.
        name = SUPPORT_PREFIX + module_path.replace(".", "%")
        self.support_paths.setdefault(name, self.support_files.get(module_path, ""))
        return name

    def find_support_module(self, module: str, directories: list[str]) -> str | None:
        paths = (posixpath.join(it, *filter(None, module.split("."))) for it in directories)
        return next(filter(None, map(self.add_support_module, paths)), None)

    def add_support_trees(self, test_tree: ast.Module) -> dict[str, tuple[str, ast.Module]]:
        """Rewrites the imports of `test_tree`. Returns the source and the tree of each support
        module that it needs, by filename."""
        conftests = (posixpath.join(it, "conftest") for it in list_parents(self.test_path))
        self.conftest_names = list(filter(None, map(self.add_support_module, conftests)))
        ImportRewriter(self, self.test_path).visit(test_tree)
        parts: dict[str, tuple[str, ast.Module]] = {}
        while paths := [
            it for it in self.support_paths.values() if it and SUPPORT_DIRECTORY + it not in parts
        ]:
            for path in paths:
                source = self.test_code[path].removeprefix("\ufeff")
                tree = ast.parse(source, SUPPORT_DIRECTORY + path)
                parts[SUPPORT_DIRECTORY + path] = source, ImportRewriter(self, path).visit(tree)
        return parts

    def claim_unknown_modules(self, names: Names) -> None:
        """A module that is no library is the candidate's, unless the reference solution lacks it."""
        components = {it for path in self.sources for it in to_module_path(path).split("/")}
        claimed = {it for it in names.unknown_modules if it in components or not self.has_reference}
        names.candidate_modules |= claimed
        names.unknown_modules -= claimed

    def complete_plan(self, plan: Plan, names: Names) -> Plan:
        modules = [it.module or "" for it in names.index.find(ast.ImportFrom)]
        modules += [alias.name for it in names.index.find(ast.Import) for alias in it.names]
        star_imports = (it for it in names.index.find(ast.ImportFrom) if it.names[0].name == "*")

        def is_candidate(module: str) -> bool:
            return module.partition(".")[0] in names.candidate_modules

        classes = {name for source in self.sources.values() for name in _CLASS.findall(source)}
        return plan._replace(
            uses_free_names=False,
            imports_candidate=True,
            imports=tuple(it for it in plan.imports if not it.startswith(SUPPORT_PREFIX)),
            shared_imports=(),
            candidate_classes=plan.candidate_classes | classes,
            test_path=self.test_path,
            search_path=tuple(f"/work/{it}".rstrip("/") for it in self.search_directories),
            support_paths=tuple(self.support_paths.items()),
            conftest_names=tuple(self.conftest_names),
            candidate_imports=tuple(dict.fromkeys(filter(is_candidate, modules))),
            star_imports=tuple(filter(is_candidate, (it.module or "" for it in star_imports))),
            stateless_classes=frozenset(
                name for source in self.sources.values() for name in find_stateless_classes(source)
            ),
        )


class ImportRewriter(ast.NodeTransformer):
    """Gives support modules their private names, and makes other relative imports absolute."""

    def __init__(self, planner: RepositoryPlanner, path: str) -> None:
        self.planner = planner
        self.path = path

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        planner, aliases = self.planner, []
        for alias in node.names:
            name = planner.find_support_module(alias.name, planner.search_directories)
            if name is None:
                aliases.append(alias)
            elif alias.asname:
                aliases.append(ast.alias(name, alias.asname))
            else:
                root = alias.name.partition(".")[0]
                root_name = planner.find_support_module(root, planner.search_directories)
                if root_name is None:
                    raise BrokenTestError(
                        f"{self.path} imports the test module {alias.name} through the package "
                        f"{root}: write `import {alias.name} as NAME`"
                    )
                aliases += [ast.alias(name, "@module"), ast.alias(root_name, root)]
        return [copy_locations(ast.Import([alias]), node) for alias in aliases]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        planner, module = self.planner, node.module or ""
        directories, absolute_name = planner.search_directories, module
        if node.level:
            parents = list_parents(self.path)
            directories = [parents[max(0, len(parents) - node.level)]]
            package = directories[0]
            if not planner.is_package(SOURCE_DIRECTORY):
                package = f"{package}/".removeprefix(f"{SOURCE_DIRECTORY}/")
            absolute_name = ".".join(filter(None, [*package.split("/"), module]))
        source_name = planner.find_support_module(module, directories) or absolute_name
        statements: list[ast.stmt] = []
        for alias in node.names:
            if name := planner.find_support_module(f"{module}.{alias.name}", directories):
                statements.append(ast.Import([ast.alias(name, alias.asname or alias.name)]))
            elif source_name:
                statements.append(ast.ImportFrom(source_name, [alias], 0))
            else:
                statements.append(ast.Import([alias]))
        return [copy_locations(statement, node) for statement in statements]


def copy_locations(statement: ast.stmt, original: ast.stmt) -> ast.stmt:
    return ast.fix_missing_locations(ast.copy_location(statement, original))


def find_stateless_classes(source: str) -> list[str]:
    """The classes in `source` whose equality may ignore every attribute of an instance."""
    if "__eq__" not in source and "compare" not in source:
        return []
    try:
        tree = ast.parse(source.removeprefix("\ufeff"))
    except (SyntaxError, ValueError):
        return []
    classes = (it for it in ast.walk(tree) if isinstance(it, ast.ClassDef))
    return [cls.name for cls in classes if has_stateless_equality(cls)]


def has_stateless_equality(cls: ast.ClassDef) -> bool:
    for method in cls.body:
        if isinstance(method, FUNCTIONS) and method.name == "__eq__":
            assignments = (it for it in cls.body if isinstance(it, ast.Assign))
            constants = {ast.unparse(target) for it in assignments for target in it.targets}
            attributes = {it.attr for it in ast.walk(method) if isinstance(it, ast.Attribute)}
            return attributes <= constants | {"__class__", "__name__"}
    fields = [ast.unparse(it) for it in cls.body if isinstance(it, ast.AnnAssign)]
    return bool(fields) and all("compare=False" in it or "ClassVar" in it for it in fields)
