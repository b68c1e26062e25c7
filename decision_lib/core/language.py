"""The language that is being written. It is English, except within `speaking`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

from decision_lib.core.errors import InputError

CATALOGUES = Path(__file__).parents[1] / "locales"


class Language:
    """English, in which the code has every message. Dates are ISO's."""

    code = "en"

    def has(self, message: str) -> bool:
        return True

    def wording(self, message: str, plural: str | None = None, n: int = 1) -> str:
        return plural if plural and n != 1 else message

    def digits(self, numeral: str) -> str:
        """Take a numeral with English separators, and give it this language's."""
        return numeral

    def day(self, day: date) -> str:
        return day.isoformat()

    def compact(self, x: float) -> str:
        """
        >>> Language().compact(2_500_000), Language().compact(40_000)
        ('2.5M', '40k')
        """
        size, suffix = next(unit for unit in ((1e9, "bn"), (1e6, "M"), (1e3, "k")) if abs(x) >= unit[0])
        return f"{x / size:.6g}{suffix}"


class Translated(Language):
    """A language with a gettext catalogue. Babel is imported only for one of these."""

    def __init__(self, path: Path) -> None:
        from babel.messages import mofile, pofile
        from babel.numbers import get_decimal_symbol, get_group_symbol

        self.code, compiled = path.stem, BytesIO()
        with path.open("rb") as file:
            catalogue = pofile.read_po(file, locale=self.code)
        for message in catalogue.obsolete.values():  # stored records still hold them
            catalogue[message.id] = message
        mofile.write_mo(compiled, catalogue)
        self._messages = GNUTranslations(BytesIO(compiled.getvalue()))
        self._known = {message.id if isinstance(message.id, str) else message.id[0] for message in catalogue}
        self._separators = str.maketrans({".": get_decimal_symbol(self.code), ",": get_group_symbol(self.code)})

    def has(self, message: str) -> bool:
        return message in self._known

    def wording(self, message: str, plural: str | None = None, n: int = 1) -> str:
        return self._messages.ngettext(message, plural, n) if plural else message and self._messages.gettext(message)

    def digits(self, numeral: str) -> str:
        return numeral.translate(self._separators)

    def day(self, day: date) -> str:
        from babel.dates import format_date

        return format_date(day, "long", self.code)

    def compact(self, x: float) -> str:
        from babel.numbers import format_compact_decimal

        return format_compact_decimal(x, locale=self.code, fraction_digits=3)


ENGLISH = Language()
_spoken = ContextVar("language", default=ENGLISH)
spoken = _spoken.get


def languages() -> list[str]:
    return [ENGLISH.code, *sorted(path.stem for path in CATALOGUES.glob("*.po"))]


def checked_language(code: str) -> str:
    if code not in (known := languages()):
        raise InputError(f"There is no translation into {code[:20]!r}. Choose from: {', '.join(known)}.")
    return code


@cache
def _language(code: str) -> Language:
    return ENGLISH if checked_language(code) == ENGLISH.code else Translated(CATALOGUES / f"{code}.po")


@contextmanager
def speaking(code: str | None) -> Iterator[None]:
    token = _spoken.set(_language(code or ENGLISH.code))
    try:
        yield
    finally:
        _spoken.reset(token)
