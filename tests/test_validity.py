"""The quick, seeded version of the simulations behind docs/validity.md."""

import pytest

from benchmarks.simulations.intervals import NO_HEAVY_ROW
from benchmarks.validity import PAGE, PARTS, claims_of, tables, with_tables

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("part", PARTS)
def test_every_claim_holds_but_the_one_that_the_page_calls_short(part):
    claims = claims_of(part, quick=True)
    assert len(claims) > 3
    assert {claim.setting for claim in claims if not claim.holds} == ({NO_HEAVY_ROW} if part == "intervals" else set())
    assert tables(claims) in with_tables(PAGE.read_text("utf-8"), part, tables(claims))
