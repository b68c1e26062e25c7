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


EXCEPTIONS: list[Excuse] = []


def excuse_for(claim: Claim) -> Excuse | None:
    return next((excuse for excuse in EXCEPTIONS if excuse.applies_to(claim)), None)


def reasons_for(claims: Sequence[Claim]) -> str:
    """Return a list, in Markdown, of the exceptions that these claims need."""
    excuses = dict.fromkeys(excuse_for(claim) for claim in claims if not claim.met)
    return "\n".join(f"- ‡ **{excuse.setting}.** {excuse.reason}" for excuse in excuses if excuse)
