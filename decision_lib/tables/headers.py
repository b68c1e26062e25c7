"""Which column a name means."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted, quoted_list


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """Return what all spellings of one header share.

    >>> header_key(" P  Fail") == header_key("p fail")
    True
    """
    return "".join(unicodedata.normalize("NFC", header.casefold()).replace("\ufeff", "").split())


def find_columns(
    names: Iterable[str], headers: Sequence[str], origin: str, optional: Collection[str] = (), advice: str = ""
) -> dict[str, int]:
    """Return the index of each name's column, or refuse all missing names at once."""
    places = _places_by_key(tuple(headers))
    found, absent = {}, []
    for name in dict.fromkeys(names):
        key = header_key(name)
        if key and key in places:
            found[name] = places[key][0] if len(places[key]) == 1 else _exact(name, headers, origin)
        elif name not in optional:
            absent.append(name)
    if absent:
        raise InputError(_absence(absent, headers, origin) + advice)
    return found


@lru_cache(maxsize=8)
def _places_by_key(headers: tuple[str, ...]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, header in enumerate(headers):
        places.setdefault(header_key(header), []).append(place)
    return places


def _exact(name: str, headers: Sequence[str], origin: str) -> int:
    """Choose among headers that differ only in case or spaces: the spec must spell exactly one of them."""
    alike = {index: header for index, header in enumerate(headers) if header_key(header) == header_key(name)}
    exact = [index for index, header in alike.items() if _composed(header) == _composed(name)]
    if len(exact) == 1:
        return exact[0]
    places = " and ".join(f"{quoted(header)} (column {index + 1})" for index, header in alike.items())
    mend = "Rename all but one of them." if exact else "Spell the name exactly as one of them, or rename the others."
    raise InputError(f"{origin}: {quoted(name)} is ambiguous, because the headers {places} both match it.\n{mend}")


def _composed(header: str) -> str:
    return unicodedata.normalize("NFC", header.strip())


def _absence(absent: Sequence[str], headers: Sequence[str], origin: str) -> str:
    by_key = {header_key(header): header for header in headers if header}
    parts = []
    for name in absent:
        nearest = get_close_matches(header_key(name), by_key, n=1)
        parts.append(quoted(name) + (f" (did you mean {quoted(by_key[nearest[0]])}?)" if nearest else ""))
    lacks = "there is no column" if len(absent) == 1 else "there are no columns"
    return f"{origin}: {lacks} {', '.join(parts)}.\nIts columns are {quoted_list(by_key.values(), 30) or 'none'}."
