"""Numbers as a reader sees them: no more digits than their interval supports, and never a false 0 or 100%."""

import math
import operator
from collections.abc import Callable, Collection
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import lru_cache
from itertools import product

from decision_lib.core.language import spoken
from decision_lib.core.said import tr
from decision_lib.record.figures import Estimate


def _place(x: float, digits: int) -> int:
    """Return the decimal place of a number's last digit, given how many are significant."""
    return digits - 1 - math.floor(math.log10(abs(x)))


def _written(x: float, place: int) -> str:
    place = max(place, _place(x, 1)) if x else place
    if x and not 1e-6 <= abs(x) < 1e12:
        text = f"{x:.{min(place - _place(x, 1), 5)}e}"
    else:
        text = f"{round(x, place) + 0.0:,.{max(place, 0) if x else 0}f}"
    return text.replace("-", "−")


def number(x: float | None, digits: int = 3) -> str:
    """Write a number that has no interval. Whole digits are all kept.

    >>> number(0.047619), number(-1234.56), number(20.0), number(None)
    ('0.0476', '−1,235', '20', 'undefined')
    """
    return tr("undefined") if x is None or not math.isfinite(x) else spoken().digits(_number(x, digits))


def _number(x: float, digits: int = 3) -> str:
    if x and not 1e-6 <= abs(x) < 1e12:
        return f"{x:.{digits}g}".replace("-", "−")
    text = _written(x, max(_place(x, digits), 0) if x else 0)
    return text.rstrip("0").rstrip(".") if "." in text else text


def rough(x: float) -> str:
    """Write a number that is known to about two digits.

    >>> rough(5523.8), rough(0.04761)
    ('5,500', '0.048')
    """
    return number(float(f"{x:.2g}"))


def percent(share: float | None, digits: int = 3) -> str:
    """Write a share that has no interval.

    >>> percent(0.05), percent(0.12345), percent(0.99996)
    ('5%', '12.3%', '99.996%')
    """
    return tr("undefined") if share is None or not math.isfinite(share) else spoken().digits(_percent(share, digits))


def _percent(share: float, digits: int = 3) -> str:
    while share < 1 and digits < 12 and _number(100 * share, digits) == "100":
        digits += 1
    return _number(100 * share, digits) + "%"


def count(n: int) -> str:
    return spoken().digits(f"{n:,}")


def share(part: float | None) -> str:
    """Write a `percent` with two digits under 10%, and three from there.

    >>> share(0.4485), share(0.00213)
    ('44.9%', '0.21%')
    """
    return percent(part, 2 if part and part < 0.1 else 3)


def points(difference: float, digits: int = 3) -> str:
    """Write a difference between two shares.

    >>> points(0.052), points(0.01)
    ('5.2 points', '1 point')
    """
    return in_points(number(100 * difference, digits))


def in_points(figure: str) -> str:
    return tr("{figure} point" if figure == "1" else "{figure} points", figure=figure)


def gap(difference: Estimate) -> str:
    """
    >>> gap(Estimate(value=0.123, low=0.08, high=0.19))
    '12 points (8 to 19)'
    """
    return with_interval(difference.times(100), unit=in_points)


def stated(x: float) -> str:
    """Write a number that the user typed, with all its digits."""
    return spoken().digits(f"{x:,.12g}")


def cut_off(x: float, *, down: bool, nearest: Collection[float] = ()) -> str:
    """Write a threshold, rounded to the side on which no value with as few digits changes its action.

    It gets as many more digits as it takes to leave the `nearest` values on their own sides. Its separators are
    English, since a record keeps it as text: give it to a message as `{value:digits}`.

    >>> [cut_off(x, down=True) for x in (0.517399999, 0.999951234567, 9979.5, 9979.987654321, 2e-9)]
    ['0.5173', '0.99995123', '9,979.5', '9,979.98', '2e−9']
    >>> cut_off(0.499654321, down=True, nearest=[0.499651, 0.499659])
    '0.499654'
    >>> cut_off(0.146713456789, down=True, nearest=[0.146705, 0.147])
    '0.14671'
    """
    exact, beyond = Decimal(repr(float(x))).normalize(), operator.gt if down else operator.lt
    if len(exact.as_tuple().digits) > 8:
        fewest = _place(x, 6) if abs(x) >= 1 else _place(min(abs(x), 1 - abs(x)), 4)
        ways = (ROUND_FLOOR, ROUND_CEILING) if down else (ROUND_CEILING, ROUND_FLOOR)
        places = range(fewest, max(fewest, _place(x, 17)) + 1)
        # Two more digits come before the other side, so that one policy reads alike from review to review.
        tries = [*((place, ways[0]) for place in places[:3]), *product(places, ways)]
        roundings = (exact.quantize(Decimal(1).scaleb(-place), way) for place, way in tries)
        faithful = (own for own in roundings if all(beyond(row, float(own)) == beyond(row, x) for row in nearest))
        exact = next(faithful, exact).normalize()
    return format(exact, ",f" if not x or 1e-6 <= abs(x) < 1e15 else "e").replace("-", "−")


def aligned(x: float, *, rate: bool = False) -> str:
    """Write a number for a column, where trailing zeros keep the digits in line.

    >>> aligned(1.2), aligned(0.2, rate=True), aligned(0.00498, rate=True)
    ('1.20', '20.0%', '0.50%')
    """
    if not rate:
        text = _written(x, max(_place(x, 3), 0) if 0 < abs(x) < 1e12 else _place(x or 1, 3))
    else:
        text = _percent(x) if not x or 0.999 < x <= 1 else _written(100 * x, max(_place(100 * x, 2), 1)) + "%"
    return spoken().digits(text)


def rounded(x: float | None, like: Estimate, *, rate: bool = False) -> str:
    """Write a number down to the second significant digit of the width of `like`'s interval.

    A lopsided interval may get one digit more.

    >>> rounded(0.47312, Estimate(low=0.31, high=0.75)), rounded(1234567, Estimate(low=1.22e6, high=1.25e6))
    ('0.47', '1,235,000')
    """
    width = like.high - like.low if like.low is not None and like.high is not None else 0.0
    if not (rate or like.bounds_only) and like.value is not None and like.low is not None and like.high is not None:
        # One long arm must not round the value into the other end.
        width = min(width, max(4 * min(like.value - like.low, like.high - like.value), width / 10))
    return tr("undefined") if x is None else spoken().digits(_to_width(x, width, rate))


@lru_cache(maxsize=4096)  # Small groups share most of their rates.
def _to_width(x: float, width: float, rate: bool) -> str:
    if not 1e-9 * abs(x) < width < math.inf or (rate and x == 1):
        return _percent(x) if rate else _number(x)
    if not rate:
        return _written(x, _place(width, 2))
    place = _place(100 * width, 2)
    while x < 1 and round(100 * x, place) == 100 and place < 10:
        place += 1
    return _written(100 * x, max(place, 0)) + "%"


def value(estimate: Estimate, *, rate: bool = False) -> str:
    """Write the value; or its bounds in its place, where the data give no more.

    >>> value(Estimate(value=0.22, low=0.213, high=0.368, bounds_only=True))
    '0.21 to 0.37'
    """
    return _ends(estimate, rate) if estimate.bounds_only else rounded(estimate.value, estimate, rate=rate)


def interval(estimate: Estimate, *, rate: bool = False) -> str:
    """Write the 95% interval, or nothing where there is none, or where `value` has written it.

    >>> interval(Estimate(value=0, low=0, high=0.7076), rate=True), interval(Estimate(value=2, low=1.5))
    ('0% to 71%', '1.5 or more')
    """
    if estimate.value is None or estimate.low == estimate.high or estimate.bounds_only:
        return ""
    return _ends(estimate, rate)


def _ends(estimate: Estimate, rate: bool, form: str = "{low} to {high}") -> str:
    low, high = (rounded(end, estimate, rate=rate) for end in (estimate.low, estimate.high))
    if estimate.low is None:
        return low if estimate.high is None else tr("{high} or less", high=high)
    return tr("{low} or more" if estimate.high is None else form, low=low, high=high)


def with_interval(estimate: Estimate, *, rate: bool = False, unit: Callable[[str], str] = str) -> str:
    """Write an estimate for a sentence, or say why it is undefined.

    >>> with_interval(Estimate(value=0.47312, low=0.31, high=0.75), unit="{} EUR per pump".format)
    '0.47 EUR per pump (0.31 to 0.75)'
    >>> with_interval(Estimate(value=0.47312, low=0.31, high=0.75, bounds_only=True), unit="{} EUR per pump".format)
    'between 0.31 and 0.75 EUR per pump'
    """
    if estimate.value is None:
        why = why_undefined(estimate).rstrip(".")
        return tr("undefined ({why})", why=why) if why else tr("undefined")
    if estimate.bounds_only:
        return unit(_ends(estimate, rate, "between {low} and {high}"))
    figure, ends = unit(value(estimate, rate=rate)), interval(estimate, rate=rate)
    return tr("{figure} ({ends})", figure=figure, ends=ends) if ends else figure


def why_undefined(estimate: Estimate) -> str:
    return spoken().wording(estimate.reason or "")
