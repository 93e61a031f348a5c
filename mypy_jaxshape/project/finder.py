"""Finding the file that an import names."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from mypy_jaxshape.project.extent import folders_above, project_folder
from mypy_jaxshape.project.files import File
from mypy_jaxshape.project.imports import Import
from mypy_jaxshape.project.notebooks import Notebook
from mypy_jaxshape.project.parsing import Syntax

F = TypeVar("F", bound=File)

ARRAY_LIBRARIES = frozenset(
    ["chex", "einops", "equinox", "flax", "haiku", "jax", "jaxtyping", "numpy", "numpyro", "optax"]
)
_JAX_LIBRARIES = ("jax", "flax", "equinox", "optax")
_FILES_TO_SAMPLE = 12
_INDEXES = frozenset(["__init__.py", "__init__.pyi"])


class Finder(Generic[F]):
    """The modules that one check can see. Each is read once, when it is first needed.

    `roots` hold the user's own packages, and `library_paths` the installed ones.
    """

    def __init__(
        self, make: Callable[[str, str, str, bool], F], roots: Sequence[str], library_paths: Sequence[str] | None
    ) -> None:
        self._make = make
        self.roots = [os.path.abspath(root) for root in roots]
        paths = sys.path if library_paths is None else library_paths
        self.library_paths = [path for path in paths if _is_library_folder(path)]
        # An editable install puts a folder of the user's own on the path.
        editable = [path for path in paths if path and not _is_library_folder(path) and not _is_standard(path)]
        self.editable_roots = [path for path in editable if path not in self.roots]
        self.roots += self.editable_roots
        self._stub_paths = list(dict.fromkeys([*self.library_paths, *filter(_is_library_folder, sys.path)]))
        self.known_imports: Mapping[str, list[Import]] = {}  # by path, from a cache
        self._unsaved: dict[str, str | Notebook] = {}
        self._parsed: dict[str, Syntax] = {}
        self._files: dict[str, F] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._imports: dict[tuple[str | None, str, bool], F | None] = {}
        self._stubs: dict[F, F | None] = {}

    def open(self, path: str) -> F:
        """One of the user's own files, under the name that its enclosing packages give it, however it is imported."""
        path = os.path.abspath(path)
        if (known := self._files.get(path)) and known.first_party:
            return known
        root = os.path.dirname(path)
        while not _INDEXES.isdisjoint(self.listing(root)) and os.path.dirname(root) != root:
            root = os.path.dirname(root)
        name = self.mypy_name(path) if root == os.path.dirname(path) else _dotted(path, root)
        file = self._file(path, name, root, first_party=True)
        file.home = project_folder(path, self.listing) if file.is_loose else root
        package = name.partition(".")[0]
        if package in ARRAY_LIBRARIES or package in sys.stdlib_module_names or self.is_installed(package):
            top = project_folder(path, self.listing)
            file.has_taken_name = root not in (top, os.path.join(top, "src"), *self.roots)
        return file

    def mypy_name(self, path: str) -> str:
        """The name that mypy's per-module sections match. It runs from the highest package, across bare folders."""
        root = folder = os.path.dirname(path)
        while os.path.basename(folder).isidentifier():
            is_package, folder = "__init__.py" in self.listing(folder), os.path.dirname(folder)
            root = folder if is_package else root
        return _dotted(path, root)

    def set_text(self, path: str, text: str | Notebook | None) -> None:
        """Use this text in place of the file's; None goes back to the file. The user's modules are read anew."""
        if text is None:
            self._unsaved.pop(os.path.abspath(path), None)
        else:
            self._unsaved[os.path.abspath(path)] = text
        own = [file for file in self._files.values() if file.first_party and "syntax" in vars(file)]
        parsed = self._parsed | {file.path: file.syntax for file in own}
        self.forget_own_files()
        self._parsed = {other: syntax for other, syntax in parsed.items() if other != os.path.abspath(path)}

    def forget_own_files(self) -> None:
        self._parsed = {}
        self._files = {path: file for path, file in self._files.items() if not file.first_party}
        self._listings = {folder: names for folder, names in self._listings.items() if folder in self._stub_paths}
        self._imports = {key: file for key, file in self._imports.items() if key[0] is None}
        self._stubs = {file: stub for file, stub in self._stubs.items() if not file.first_party}

    def listing(self, folder: str) -> frozenset[str]:
        """The names in a folder, with those of the files that are not saved yet."""
        if folder not in self._listings:
            unsaved = (os.path.basename(path) for path in self._unsaved if os.path.dirname(path) == folder)
            self._listings[folder] = frozenset([*self.list_folder(folder), *unsaved])
        return self._listings[folder]

    def imports_of(self, file: F) -> list[Import]:
        known = self.known_imports.get(file.path)
        return file.imports if known is None else known

    def list_folder(self, folder: str) -> list[str]:
        try:
            return os.listdir(folder)
        except OSError:
            return []

    def find(self, package: str, importer: F | None) -> F | None:
        """The top-level module of this name, if it is the user's own or a library written in JAX."""
        stubs_first = importer is not None and importer.is_stub
        own = self.find_own(package, importer) if importer is not None and importer.first_party else None
        # As in Python, a bare folder gives way to any real module of its name.
        return own if own and own.path != own.folder else self._find_library(package, stubs_first) or own

    def find_own(self, package: str, importer: F) -> F | None:
        is_beside = not self._is_in_namespace_package(importer, package)
        key = (importer.folder, package, is_beside)
        if key not in self._imports:
            top = project_folder(importer.path, self.listing)
            # Folders that may be on the path as well. They are not, if the module is installed.
            above = [folder for folder in folders_above(importer.root) if folder.startswith(top)]
            as_script = [importer.folder] * is_beside
            nearby = [*as_script, os.path.dirname(importer.root), *above, top, os.path.join(top, "src")]
            first = [importer.root] * (is_beside or not importer.is_loose)
            roots = dict.fromkeys([*first, *self.roots, *nearby * (not self.is_installed(package))])
            own = [file for root in roots if (file := self._in_folder(root, package, package, root, True))]
            bare = own[0] if own and not self.is_installed(package) else None
            self._imports[key] = next((file for file in own if file.path != file.folder), bare)
        return self._imports[key]

    def _is_in_namespace_package(self, importer: F, package: str) -> bool:
        """Whether its imports show that its folder is not on the path, as that of a script is."""
        if self.listing(importer.folder).isdisjoint([package, f"{package}.py"]):
            return False
        folder = os.path.basename(importer.folder)
        imports = self.imports_of(importer)
        return package == importer.name.rpartition(".")[2] or any(
            one.level or one.module.startswith(f"{folder}.") for one in imports
        )

    def own_stubs(self, package: str) -> Iterator[F]:
        """The `-stubs` packages of this name among the user's own folders."""
        return filter(None, (self._in_folder(root, f"{package}-stubs", package, root, False) for root in self.roots))

    def submodule(self, parent: F, name: str) -> F | None:
        if not parent.is_package:
            return None
        key = (parent.path if parent.first_party else None, os.path.join(parent.folder, name), False)
        if key not in self._imports:
            dotted = f"{parent.name}.{name}"
            self._imports[key] = self._in_folder(parent.folder, name, dotted, parent.root, parent.first_party)
        return self._imports[key]

    def enclosing(self, file: F, level: int) -> F | None:
        """The package that `level` dots mean in a relative import."""
        key = (file.path if file.first_party else None, file.path + "." * level, False)
        if key not in self._imports:
            folder, parts = file.folder, file.name.split(".")[: None if file.is_package else -1]
            for _ in range(level - 1):
                folder, parts = os.path.dirname(folder), parts[:-1]
            name = ".".join(parts) or os.path.basename(folder)
            self._imports[key] = self._in_folder(*os.path.split(folder), name, file.root, file.first_party)
        return self._imports[key]

    def stub_of(self, file: F) -> F | None:
        """The `.pyi` file that describes a module: beside it, or in a `-stubs` package."""
        if file not in self._stubs:
            package, _, inner = file.path.removeprefix(file.root + os.sep).partition(os.sep)
            roots = [root for root in (*self.roots, *self._stub_paths) if f"{package}-stubs" in self.listing(root)]
            places = [(file.path + "i", file.root)]
            places += [(os.path.join(root, f"{package}-stubs", inner + "i"), root) for root in roots]
            found = (
                # An installed stub is a library's file, also beside a checkout of what it describes.
                self._file(path, file.name, root, file.first_party and root not in self._stub_paths)
                for path, root in places
                if os.path.basename(path) in self.listing(os.path.dirname(path))
            )
            self._stubs[file] = next(found, None)
        return self._stubs[file]

    def is_installed(self, package: str) -> bool:
        return any(package in self.listing(folder) for folder in self.library_paths)

    def installed(self, package: str) -> F | None:
        """The library itself, and not a `-stubs` package."""
        found = (self._in_folder(root, package, package, root, False) for root in self.library_paths)
        return next(filter(None, found), None)

    def _find_library(self, package: str, stubs_first: bool) -> F | None:
        key = (None, package, stubs_first)
        if key not in self._imports:
            real = (self._in_folder(root, package, package, root, False) for root in self.library_paths)
            stubs = (
                self._in_folder(root, f"{package}-stubs", package, root, False)
                for root in (*self.roots, *self._stub_paths)
            )
            usable = (filter(_uses_jax, filter(None, real)), filter(_has_shapes, filter(None, stubs)))
            self._imports[key] = next(usable[stubs_first], None) or next(usable[not stubs_first], None)
        return self._imports[key]

    def _in_folder(self, folder: str, entry: str, name: str, root: str, first_party: bool) -> F | None:
        base, entries = os.path.join(folder, entry), self.listing(folder)
        is_folder = entry in entries and os.path.isdir(base)
        path = base if is_folder else None
        for suffix in (".pyi", ".py"):  # the last that is there counts
            if entry + suffix in entries:
                path = base + suffix
            if is_folder and f"__init__{suffix}" in self.listing(base):
                path = os.path.join(base, f"__init__{suffix}")
        return None if path is None else self.open(path) if first_party else self._file(path, name, root, False)

    def _file(self, path: str, name: str, root: str, first_party: bool) -> F:
        if path not in self._files or (first_party and not self._files[path].first_party):
            file = self._files[path] = self._make(path, name, root, first_party)
            file.earlier = self._parsed.get(path)
            if isinstance(unsaved := self._unsaved.get(path), Notebook):
                file.notebook = unsaved
            elif unsaved is not None:
                file.text, file.notebook = unsaved, None
        return self._files[path]


def import_roots(roots: Sequence[str], folders: Sequence[str]) -> list[str]:
    """Each of `folders` is a root too, and so is its `src`."""
    sources = filter(os.path.isdir, (os.path.join(folder, "src") for folder in folders))
    # The modules inside a package are not importable by their bare names.
    outer = [folder for folder in (*folders, *sources) if not os.path.isfile(f"{folder}/__init__.py")]
    return list(dict.fromkeys(map(os.path.abspath, (*roots, *outer))))


def _dotted(path: str, root: str) -> str:
    package, *inner = os.path.splitext(os.path.relpath(path, root))[0].split(os.sep)
    return ".".join([package.removesuffix("-stubs"), *inner]).removesuffix(".__init__")


def _is_library_folder(path: str) -> bool:
    return os.path.basename(path) in ("site-packages", "dist-packages")


def _is_standard(path: str) -> bool:
    return re.search(r"python\d[\d.]*(\.zip|[/\\]lib-dynload)?$|[/\\](bin|Scripts|Lib|DLLs)$", path) is not None


def _imports_any(module: File, packages: Sequence[str], suffix: str) -> bool:
    """Whether one of a package's first few files imports one of these."""
    paths = [module.path] if module.path != module.folder else []
    for folder, folders, names in os.walk(module.folder) if module.is_package else ():
        folders.sort()
        paths += [os.path.join(folder, name) for name in sorted(names) if name.endswith(suffix)][:_FILES_TO_SAMPLE]
        if len(paths) >= 3 * _FILES_TO_SAMPLE:
            break
    files = (File(path, module.name, module.root, False) for path in paths)
    return any(any(map(file.may_name, packages)) and not file.imported_names.isdisjoint(packages) for file in files)


def _uses_jax(module: File) -> bool:
    return module.is_stub or _imports_any(module, _JAX_LIBRARIES, ".py")


def _has_shapes(module: File) -> bool:
    return _imports_any(module, ["jaxtyping"], ".pyi")
