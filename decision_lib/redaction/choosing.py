"""What to withhold, chosen from a census of the audited rows."""

from collections.abc import Iterator
from itertools import compress
from typing import cast

import numpy as np

from decision_lib.core.census import BAND, PERIOD, SIDE, Chart, Key, Overlaps, Split
from decision_lib.record.figures import GroupName
from decision_lib.record.model import Record
from decision_lib.record.withholding import Part, Shortage, Withholding
from decision_lib.redaction.singling import SmallGroups
from decision_lib.redaction.suppression import sets_to_withhold


def withholding_for(record: Record, overlaps: Overlaps) -> Withholding:
    """Figures that need outcomes rest on the rows that have one, and the others on all, so each is covered in turn."""
    minimum, groups = record.report.min_group_rows, named_groups(record)
    hidden = sets_to_withhold(overlaps.known, minimum)
    if not np.array_equal(overlaps.known.rows, overlaps.everyone.rows):
        hidden = sets_to_withhold(overlaps.everyone, minimum, hidden)
    small = SmallGroups(overlaps.groups, minimum, hidden)
    telling = [split for split, parts in overlaps.splits.items() if small.singled_out_by(split, parts)]
    policies = _telling_policies(record, telling)
    levels = [pair for key in hidden for pair in key]
    parts = {*_parts(telling), *_telling_bands(overlaps, minimum, hidden)}
    return Withholding(
        min_group_rows=minimum,
        groups=tuple(GroupName(by=group.by, level=group.level) for key, group in groups.items() if key in hidden),
        shortages=tuple(_shortages(overlaps, minimum)),
        periods=tuple(sorted((start for column, start in levels if column == PERIOD), key=str)),
        sides=any(column == SIDE for column, _ in levels),
        actions=tuple(action for action, people in overlaps.people_by_action.items() if 0 < people < minimum),
        policies=policies,
        blind_spots=tuple(spot.name for spot in record.blind_spots if ("slice", spot.name) in telling),
        parts=tuple(sorted({*parts, *(["comparisons"] if record.policies.keys() & policies else [])})),
    )


def named_groups(record: Record) -> dict[Key, GroupName]:
    """A gate may have groups that `columns.groups` does not list."""
    gates = record.gates + (record.proposal.gates if record.proposal else ())
    return {group.key: group for group in (*(check for gate in gates for check in gate.groups), *record.groups)}


def _shortages(overlaps: Overlaps, minimum: int) -> Iterator[Shortage]:
    everyone = overlaps.everyone
    is_group = np.array([all(column not in (PERIOD, SIDE) for column, _ in key) for key in everyone.keys], bool)
    people, known = (census.people(everyone.members)[is_group] for census in (everyone, overlaps.known))
    rows = (everyone.members @ everyone.rows)[is_group]
    short = ((people < minimum) & (rows >= minimum), (known > 0) & (known < minimum) & (people >= minimum))
    return compress(("subjects", "outcomes"), map(np.any, short))


def _telling_bands(overlaps: Overlaps, minimum: int, hidden: set[Key]) -> tuple[Part, ...]:
    """Bands of distance are shown only where nothing need cover for them. Those outside, being thin, go first."""

    def safe_without(withheld: set[Key]) -> bool:
        return all(sets_to_withhold(census, minimum, withheld) <= withheld for census in overlaps.with_bands)

    if safe_without(hidden):
        return ()
    keys = overlaps.with_bands[0].keys
    outside = {key for key in keys for column, band in key if column == BAND and str(band).startswith("outside")}
    return ("distances_outside",) if safe_without(hidden | outside) else ("distances",)


def _telling_policies(record: Record, telling: list[Split]) -> tuple[str, ...]:
    """Of two policies that differ on little but a small group, the one that matters more to a reader stays."""
    others = [*(f"challenger {other.name}" for other in record.challengers), *["proposal"] * bool(record.proposal)]
    ranked = sorted([*record.policies, *others], key=lambda name: (name != "audited", name != "current"))
    pairs, kept = {frozenset(names) for kind, *names in telling if kind == "pair"}, ranked[:1]
    for name in ranked[1:]:
        if ("policy", name) not in telling and not any(frozenset({name, other}) in pairs for other in kept):
            kept.append(name)
    return tuple(name for name in ranked if name not in kept)


def _parts(telling: list[Split]) -> Iterator[Part]:
    for kind, *names in telling:
        if kind == "overruled" or (kind, *names) == ("policy", "audited"):
            yield from ("rates", "comparisons")
        elif kind == "step":
            yield "comparisons"
        elif kind == "logged":
            yield "logged"
        elif kind == "chart":
            yield cast(Chart, names[0])
