"""One Python file, read and parsed as far as it is needed."""

from __future__ import annotations

import ast
import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import decode_source

from mypy_jaxshape.findings import Location, Span
from mypy_jaxshape.project.imports import Import
from mypy_jaxshape.project.notebooks import Notebook, Place, read_notebook
from mypy_jaxshape.project.parsing import UNREADABLE, Syntax, Unreadable


def read_source(path: str) -> str:
    """A file's text, decoded as Python decodes it."""
    with open(path, "rb") as file:
        return decode_source(file.read())


class File:
    """A module; `path` is a folder for a namespace package. `root` is the nearest folder that is no package."""

    def __init__(self, path: str, name: str, root: str, first_party: bool) -> None:
        self.path = path
        self.name = name
        self.root = root
        self.first_party = first_party
        self.is_stub = path.endswith(".pyi")
        self.folder = path if os.path.isdir(path) else os.path.dirname(path)
        self.is_package = path == self.folder or os.path.basename(path).startswith("__init__.")
        self.is_loose = first_party and self.folder in (root, path)  # in a folder without `__init__`
        self.has_taken_name = False  # it lies in a bare folder, so only its path tells it from a library
        self.home = root  # where its path starts in a message
        self.earlier: Syntax | None = None  # the file as it was before the project was last edited

    @cached_property
    def unique_name(self) -> str:
        """Outside any package, `utils/random.py` is neither the library of that name nor `data/random.py`."""
        is_taken = self.has_taken_name or (self.is_loose and "." not in self.name)
        return os.path.join(os.curdir, os.path.relpath(self.path, self.home)) if is_taken else self.name

    @cached_property
    def notebook(self) -> Notebook | None:
        """Raises `Unreadable`."""
        return read_notebook(self.path) if self.path.lower().endswith(".ipynb") else None

    @cached_property
    def text(self) -> str:
        """Raises one of `UNREADABLE`, as `tree` does."""
        return self.notebook.text if self.notebook else "" if self.path == self.folder else read_source(self.path)

    @cached_property
    def syntax(self) -> Syntax:
        earlier, self.earlier = self.earlier, None
        return earlier if earlier and earlier.text == self.text else Syntax(self.text, self.path)

    @property
    def tree(self) -> ast.Module:
        return self.syntax.tree

    @property
    def broken_cells(self) -> Sequence[Unreadable]:
        return self.notebook.problems if self.notebook else ()

    @property
    def lines(self) -> list[str]:
        return self.syntax.lines

    @property
    def written_lines(self) -> list[str]:
        """As the user sees them, with a notebook's magics."""
        return self.notebook.lines if self.notebook else self.lines

    def place(self, line: int) -> Place:
        return self.notebook.place(line) if self.notebook else Place(None, line)

    def line_in_words(self, line: int, seen_from: File | None) -> str:
        """`line 5`, or from another file `line 5 of models/vit.py`"""
        name = os.path.relpath(self.path, self.home).replace(os.sep, "/")
        return str(self.place(line)) + ("" if seen_from is self else f" of {name}")

    def locate(self, node: ast.AST) -> Location:
        """Of a definition, only its first line."""
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            return Location(
                self.path, Span(node.lineno, node.col_offset, node.lineno, len(self.lines[node.lineno - 1]))
            )
        return Location(self.path, span_in(self.lines, node))

    def statements_with(self, word: str) -> list[ast.stmt]:
        """The top-level statements in which a word may occur. Those of a file that does not parse are none."""
        try:
            return self.syntax.statements_with(word)
        except UNREADABLE:
            return []

    @cached_property
    def imports(self) -> list[Import]:
        try:
            return self.syntax.imports
        except UNREADABLE:
            return []

    @cached_property
    def imported_names(self) -> set[str]:
        """The dotted names of its absolute imports, and each prefix of those."""
        absolute = [one for one in self.imports if not one.level]
        names = [[*one.module.split("."), name] for one in absolute for name in one.names or [""]]
        return {".".join(parts[:end]) for parts in names for end in range(1, len(parts) + 1)}

    def may_name(self, word: str) -> bool:
        """A quick test that spares the parsing. It may err towards True, so it decides nothing by itself."""
        try:
            return word in self.text
        except UNREADABLE:
            return False

    def __repr__(self) -> str:
        return f"module {self.name}"


def span_in(lines: Sequence[str], node: ast.AST) -> Span:
    line, end_line = getattr(node, "lineno", 1), getattr(node, "end_lineno", None) or 1
    start, end = getattr(node, "col_offset", 0), getattr(node, "end_col_offset", None) or 0
    return Span(line, _column(lines[line - 1], start), end_line, _column(lines[end_line - 1], end))


def _column(text: str, offset: int) -> int:
    """`ast` counts bytes."""
    return offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore"))
