"""The targets that cannot be had, and why. The page names each, and the tests allow no other miss."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.simulations.claim import Claim


class Excuse(NamedTuple):
    setting: str  # its whole name
    columns: str  # a part of their heading, such as "covered", "width" or "Cost, width"
    reason: str

    def applies_to(self, claim: Claim) -> bool:
        return claim.setting == self.setting and self.columns in claim.subject


EXCEPTIONS = [
    Excuse(
        "a day effect of 0.5",
        "False alarms",
        "Ordinary days then differ by twice what counts as a large drift. Some false alarms come in the first days, "
        "before the watch has seen that. The rest come from the mean prediction, whose days have a long tail.",
    ),
    Excuse(
        "a day effect of 0.2, a window of 1 day",
        "Opened again for 0.5",
        "A single day can hide so small a drift, and the alarm then closes. In a window of 3 days that is rare.",
    ),
    Excuse(
        "weights: events only in the heavy twentieth, 30 rows",
        "covered",
        "One sample in five has no heavy row, and nothing in it shows that there are any. No gate can pass there.",
    ),
    Excuse(
        "subjects: 30 sites, many events only in a tenth",
        "width",
        "About three sites hold all the errors. The next may be worse than any of them, and a narrower interval would "
        "miss that.",
    ),
    Excuse(
        "days: 3, 0.3 in the prediction",
        "",
        "Three days often look alike by chance, and then count as rows. Where they do count as clusters, two degrees "
        "of freedom make the interval wide. Always counting them so would double the width for days that are alike.",
    ),
    Excuse(
        "days: 7, 0.3 in the prediction",
        "covered",
        "Seven days still look alike by chance in a few samples.",
    ),
    Excuse(
        "costs per row: 2% are 300 times as dear, 10,000 rows",
        "Saving, width",
        "The saving turns on a handful of the dear rows, however many other errors there are.",
    ),
    Excuse(
        "together: quantity, log-normal, 30 subjects of 10 rows",
        "Cost, width",
        "The shortfalls come from a few subjects, and their size has no limit.",
    ),
    Excuse(
        "a week effect of 0.3",
        "Saving covered",
        "Four weeks often look alike by chance. With 52, the miss is within the simulation's own error.",
    ),
]


def excuse_for(claim: Claim) -> Excuse | None:
    return next((excuse for excuse in EXCEPTIONS if excuse.applies_to(claim)), None)


def reasons_for(claims: Sequence[Claim]) -> str:
    """Return a list, in Markdown, of the exceptions that these claims need."""
    excuses = dict.fromkeys(excuse_for(claim) for claim in claims if not claim.met)
    return "\n".join(f"- ‡ **{excuse.setting}.** {excuse.reason}" for excuse in excuses if excuse)
