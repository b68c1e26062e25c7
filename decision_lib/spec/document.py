"""A spec's YAML as lists, mappings and text, with the line of each.

YAML would read `NO` as false and `007` as 7. Here every scalar stays text, and the spec's models convert it.
"""

from dataclasses import dataclass, field
from typing import Any

import yaml

from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted
from decision_lib.spec.keys import KeyPath, homes
from decision_lib.spec.limits import MAX_DEPTH, MAX_VALUES

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value")}
_KEYED_BY_USERS = {"where", "costs", "probabilities", "logits", "quantiles", "ranges", "names"}
_LABELS = {"positive", "negative", "missing", "default"}
_SYNTAX_MENDS = {
    "escape": "Within double quotes a backslash is special: use single quotes, or forward slashes.",
    "hexdecimal": "Within double quotes a backslash is special: use single quotes, or forward slashes.",
    "tab": "Indent with spaces, not tabs.",
    "cannot start": "Indent with spaces, not tabs, and put quotes around a value that starts with % or @.",
    "another document": "A spec is one YAML document: remove the `---`.",
    "alias": "Put quotes around a value that starts with *.",
    "alphabetic": "Put quotes around a value that starts with * or &.",
}
_PASTED = {
    "```": "Remove the ``` lines around the spec.",
    "\xa0": "There is a no-break space on or just above this line: type a plain space instead.",
}
_USUAL_MEND = "Check the indentation, and put quotes around a value that holds any of : , [ ] { }"


@dataclass(frozen=True)
class SpecError:
    path: KeyPath
    message: str
    line: int | None = None


@dataclass
class Document:
    """What the user wrote. A spec given as a dict has no lines."""

    place: str
    content: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[SpecError] = field(default_factory=list)

    def with_keys(self, keys: dict[str, Any]) -> "Document":
        """Return it with other values for some top-level keys, which then stand on no line."""
        if not (keys and isinstance(self.content, dict)):
            return self
        lines = {path: line for path, line in self.lines.items() if not (path and path[0] in keys)}
        return Document(f"{self.place} with its keywords", self.content | keys, lines, self.problems)


def parse(text: str, place: str) -> Document:
    document = Document(place)
    try:
        _check_size(text, place)
        root = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, place) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{place}: this is not YAML ({error.reason}). Save it as plain UTF-8 text.") from None
    document.content = None if root is None else _convert(root, (), document)
    return document


def without_blanks(value: Any, depth: int = 0) -> Any:
    """Drop the spec's own keys that were left blank, so that they take their defaults."""
    if depth > MAX_DEPTH or not isinstance(value, list | dict):
        return value
    if isinstance(value, list):
        return [without_blanks(item, depth + 1) for item in value]
    return {
        key: item if key in _KEYED_BY_USERS else without_blanks(item, depth + 1)
        for key, item in value.items()
        if item is not None or key not in homes()
    }


def _syntax_error(error: yaml.MarkedYAMLError, text: str, place: str) -> InputError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if "nesting" in str(error.problem):
        return _too_large(place, line)
    start = error.context_mark.line + 1 if error.context_mark else line
    begun = f", in the part that starts on line {start}" if start != line else ""
    nearby = "".join(text.splitlines()[max(start - 2, 0) : line])
    mends = [mend for mark, mend in _PASTED.items() if mark in nearby]
    mends += [mend for sign, mend in _SYNTAX_MENDS.items() if sign in f"{error.context} {error.problem}"]
    mend = mends[0] if mends else _USUAL_MEND
    return InputError(f"{place}, line {line}: this is not valid YAML ({error.problem}{begun}).\n{mend}")


def _check_size(text: str, place: str) -> None:
    """Count the values as they stream by, so that nothing too deep or too large is ever built."""
    count = 0
    sizes: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, count))
            sizes[event.anchor] = MAX_VALUES  # an alias to a part that is still open never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = count - before
        if isinstance(event, yaml.NodeEvent):
            count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if count > MAX_VALUES or len(unclosed) > MAX_DEPTH:
            raise _too_large(place, event.start_mark.line + 1 if event.start_mark else 1)


def _too_large(place: str, line: int) -> InputError:
    return InputError(
        f"{place}, line {line}: a spec holds at most {MAX_VALUES:,} values with its aliases written out, "
        f"nested at most {MAX_DEPTH} deep."
    )


def _convert(node: yaml.Node, path: KeyPath, document: Document) -> Any:
    line = document.lines.setdefault(path, node.start_mark.line + 1)
    if len(path) > MAX_DEPTH:
        raise _too_large(document.place, line)
    if node.tag not in _PLAIN_TAGS:
        message = f"{quoted(node.tag)} reads as a YAML tag; put quotes around a value that starts with !"
        document.problems.append(SpecError(path, message, line))
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*path, index), document) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode):
        return _convert_mapping(node, path, document)
    return None if node.tag == _TAG + "null" and not (node.value and _is_label(path)) else node.value


def _is_label(path: KeyPath) -> bool:
    keys = [part for part in path if isinstance(part, str)]
    return bool(keys) and (keys[-1] in _LABELS or keys[-2:-1] in (["where"], ["names"]))


def _convert_mapping(node: yaml.MappingNode, path: KeyPath, document: Document) -> dict[str, Any]:
    content = {}
    for name, (key, value) in _entries(node, path, document).items():
        document.lines[(*path, name)] = key.start_mark.line + 1
        content[name] = _convert(value, (*path, name), document)
    return content


def _entries(
    node: yaml.MappingNode, path: KeyPath, document: Document, depth: int = 0
) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """Return a mapping's keys and values by name: its own, over those that `<<` merges in."""
    if depth > MAX_DEPTH:
        raise _too_large(document.place, node.start_mark.line + 1)
    own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        parts = value.value if isinstance(value, yaml.SequenceNode) else [value]
        if key.tag == _TAG + "merge" and all(isinstance(part, yaml.MappingNode) for part in parts):
            for part in parts:
                merged = _entries(part, path, document, depth + 1) | merged
        elif not isinstance(key, yaml.ScalarNode):
            document.problems.append(SpecError(path, "a key is a single name, not a list or a mapping", line))
        elif key.value in own:
            message = f"{quoted(key.value)} is already set on line {own[key.value][0].start_mark.line + 1}; keep one"
            document.problems.append(SpecError(path, message, line))
        else:
            own[key.value] = key, value
    return merged | own
