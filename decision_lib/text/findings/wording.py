"""The parts of a finding's text."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

Variants: TypeAlias = str | Mapping[str, str]


class Wording(NamedTuple):
    """Where the wording varies, a mapping holds each variant whole."""

    title: str  # for a notice or a list; it names no group, column or figure
    message: Variants
    advice: Variants = ""
    mend: Variants = ""  # for whoever keeps the spec; only this may name keys and commands
