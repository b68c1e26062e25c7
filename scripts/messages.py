"""Find every message in the source, and bring the catalogues up to date: `python -m scripts.messages [LANGUAGE]`.

Messages are seldom marked, since most stand in tables or variables. In the modules that write for a reader, any
literal that reads as prose is one. Elsewhere, and for a single word in lower case, it must be given to `tr` directly.
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, pofile
from jinja2 import Environment
from jinja2.ext import extract_from_ast

from decision_lib.core.language import CATALOGUES

ROOT = Path(__file__).parents[1]
SOURCES = ("decision_lib", "reports", "tasks/decision_tasks/delivery")
ALL_PROSE = re.compile(r"decision_lib/text/|reports/|.*notices\.py")
NO_PROSE = {"environment.py", "sheet.py", "first_sheet.py"}
ALSO = {"Undefined", "_WORKED_OUT"}  # tables of messages in other modules
NEVER = {"__all__", "__repr__", "NOUN", "mending_lines", "save", "summary_markdown"}  # they only look like prose
TAKE_PATTERNS = {"compile", "sub", "startswith"}
SINGULAR, COUNTED = {"tr", "say", "_say"}, {"tr_counted", "say_counted"}

Message = str | tuple[str, str]


def all_messages() -> Catalog:
    catalogue = Catalog(project="decision-audit")
    for path in sorted(path for source in SOURCES for path in (ROOT / source).rglob("*.*")):
        name = path.relative_to(ROOT).as_posix()
        if path.suffix == ".py":
            prose = bool(ALL_PROSE.match(name)) and path.name not in NO_PROSE
            found = _in_code(ast.parse(path.read_text("utf-8")), prose)
        else:
            found = _in_template(path.read_text("utf-8")) if path.suffix == ".html" else iter(())
        for message in found:
            catalogue.add(message, locations=[(name, None)]).flags.clear()
    return catalogue


def _in_template(source: str) -> Iterator[Message]:
    for _, function, arguments in extract_from_ast(Environment().parse(source), (*SINGULAR, *COUNTED)):
        first, *others = arguments if isinstance(arguments, tuple) else (arguments,)
        if first:
            yield (first, others[0]) if function in COUNTED else first


def _in_code(node: ast.AST, prose: bool) -> Iterator[Message]:
    children = list(ast.iter_child_nodes(node))
    match node:
        case _ if _defined(node) in NEVER or _called(node) in TAKE_PATTERNS:
            children = []
        case _ if _defined(node) in ALSO:
            yield from _entries(node)
        case ast.Constant(str(text)) if prose and (" " in text.strip() or text[:1].isupper()):
            yield from _given(node)
        case ast.Expr(ast.Constant()) | ast.JoinedStr() | ast.Raise() | ast.Compare():
            children = [child for child in ast.walk(node) if _called(child) in SINGULAR | COUNTED]
        case ast.Dict():
            children = [*(key for key in node.keys if key and _may_be_a_message(key)), *node.values]
        case ast.Call(args=[ast.Constant(str(one)), ast.Constant(str(many)), *_]) if _called(node) in COUNTED:
            yield one, many
            children = [*node.args[2:], *node.keywords]
        case ast.Call(args=[first, *_]) if _called(node) in SINGULAR:
            yield from _given(first)
    for child in children:
        yield from _in_code(child, prose)


def _given(node: ast.AST) -> Iterator[str]:
    """Yield a literal, or both of a choice, unless it is a bare placeholder or has none and no letter."""
    if isinstance(node, ast.IfExp):
        yield from (*_given(node.body), *_given(node.orelse))
    elif isinstance(node, ast.Constant) and isinstance(text := node.value, str):
        has_words = re.search(r"[A-Za-z]", re.sub(r"\{.*?\}", "", text))
        yield from [text] if has_words or ("{" in text and " " in text) else []


def _entries(table: ast.AST) -> Iterator[str]:
    for node in ast.walk(table):
        if isinstance(node, ast.Dict | ast.Assign):
            for value in node.values if isinstance(node, ast.Dict) else [node.value]:
                yield from _given(value)


def _may_be_a_message(key: ast.AST) -> bool:
    """Not so a key that chooses a variant, such as "lower, in money"."""
    return not (isinstance(key, ast.Constant) and re.fullmatch(r"[a-z_]+, .*|raw .*", str(key.value)))


def _called(node: ast.AST) -> str | None:
    return getattr(node.func, "attr", getattr(node.func, "id", None)) if isinstance(node, ast.Call) else None


def _defined(node: ast.AST) -> str | None:
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return getattr(node, "name", None) or getattr(target, "id", None)


def update(language: str) -> None:
    """A message that is gone is kept as obsolete, since stored records still hold it."""
    path = CATALOGUES / f"{language}.po"
    catalogue = Catalog(locale=language, project="decision-audit", fuzzy=False)
    if path.exists():
        with path.open("rb") as file:
            catalogue = pofile.read_po(file, locale=language)
    catalogue.update(all_messages(), no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        message.flags -= {"python-format", "python-brace-format"}
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=120, include_lineno=False)


if __name__ == "__main__":
    for code in sys.argv[1:] or [path.stem for path in CATALOGUES.glob("*.po")]:
        update(code)
