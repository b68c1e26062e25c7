"""Lists, counts and quotations, for messages."""

from collections.abc import Iterable, Sequence

from decision_lib.core.credentials import without_credentials
from decision_lib.core.said import tr

QUOTED_CHARACTERS = 80


def listed(items: Sequence[str], most: int = 5) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], most=1)
    ('a, b and c', 'a and 2 more')
    """
    if len(items) > most:
        return tr("{shown:commas} and {n:,} more", shown=tuple(items[:most]), n=len(items) - most)
    *others, last = items or [""]
    return tr("{others:commas} and {last}", others=tuple(others), last=last) if others else last


def one_of(items: Sequence[str]) -> str:
    """
    >>> one_of(["a", "b", "c"]), one_of(["a"])
    ('a, b or c', 'a')
    """
    *others, last = items or [""]
    return tr("{others:commas} or {last}", others=tuple(others), last=last) if others else last


def counted(count: int, one: str, many: str = "") -> str:
    """
    >>> counted(1, "row"), counted(1200, "category", "categories")
    ('1 row', '1,200 categories')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def quoted(value: object) -> str:
    """Return a user's value as a message shows it: short, without credentials, and with nothing for a terminal to obey.

    >>> print(quoted("a\\tb"), quoted("sftp://audit:s3cret@files/a.csv"))
    "a\\tb" "sftp://audit:***@files/a.csv"
    """
    text = without_credentials(str(value))
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:QUOTED_CHARACTERS])
    return f'"{shown}…"' if len(text) > QUOTED_CHARACTERS else f'"{shown}"'


def quoted_list(values: Iterable[object], most: int = 12) -> str:
    return listed([quoted(value) for value in values], most)
