"""Keeping the summary and its place to sign on one sheet of A4. A stylesheet cannot ask whether text fits."""

import math
import re

from decision_reports.sheet import text_width

_LINE = 600  # in the pixels of `text_width`: a finding's line on paper
_MOST_LINES_OF_COSTS = 7
_LINES_THAT_FIT = {"": 28, "busy": 41}  # by the class that shrinks the sheet


def first_sheet(screen: str, costs: str) -> dict[str, str]:
    """Take the first screen's HTML, and return the costs if they have room, and the class for the sheet."""
    paragraphs = re.sub(r"<details.*?</details>|<small>.*</small>", "", screen).split("</p>")
    costs = costs if _lines(costs) <= _MOST_LINES_OF_COSTS else ""
    lines = _lines(costs) + sum(_lines(re.sub(r"<[^>]*>", "", paragraph)) for paragraph in paragraphs)
    return {
        "costs": costs,
        "density": next((look for look, room in _LINES_THAT_FIT.items() if lines <= room), "crowded"),
    }


def _lines(text: str) -> int:
    return math.ceil(text_width(text.strip()) / _LINE)
