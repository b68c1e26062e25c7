"""What the audited rule is set against, how a difference is worded, and what to expect before outcomes."""

import math

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.decision import YieldForecast
from decision_lib.record.figures import WITHHELD, Estimate, PolicyFigures
from decision_lib.text.findings.decisions import SERVICE_LEVEL_MISSED
from decision_lib.text.numerals import number, rounded
from decision_reports.words import PageWords, sentence


def is_todays_rule(record: Record) -> bool:
    current = record.policies.get("current")
    return bool(record.decision.rule == "current" and current and current.difference and current.difference.value == 0)


def baseline(record: Record) -> tuple[str, PolicyFigures, Estimate] | None:
    """Return what the saving is measured against, its figures, and the saving."""
    for name in ("current", "naive", "best_constant"):
        if (figures := record.policies.get(name)) and (saving := figures.difference) and saving.value is not None:
            return name, figures, saving
    return None


def why_alone(record: Record) -> str:
    """Say why there is no `baseline`."""
    if any(other.cost == WITHHELD for other in record.policies.values()):
        return tr("The comparisons with other rules are withheld from this copy.")
    return tr("There is no other rule to compare it with.")


def cost_where_logged(record: Record) -> Estimate | None:
    """Return the audited cost on the rows that today's rule is judged on, where those are not all."""
    last = record.waterfall[-1].cost if record.waterfall else None
    return last if last and 0 < last.n < record.policies["audited"].cost.n else None


def on_fewer_rows(record: Record, words: PageWords) -> list[str]:
    fewer = (
        "Today's rule is judged only on the {n:rows} with a logged action, where the audited rule costs {cost:value}."
    )
    return [words.say(fewer, n=cost.n, cost=cost)] if (cost := cost_where_logged(record)) else []


def sign(estimate: Estimate) -> int:
    """Return 1 or -1 where the whole interval lies on that side of zero, else 0."""
    if estimate.low is not None and estimate.low > 0:
        return 1
    return -1 if estimate.high is not None and estimate.high < 0 else 0


def leaning(estimate: Estimate) -> float:
    """Return a number on the estimate's side of zero. Bounds that span zero lean neither way."""
    return sign(estimate) if estimate.bounds_only else estimate.value or 0


def point(estimate: Estimate) -> float | None:
    """Return the value, unless only bounds are known."""
    return None if estimate.bounds_only else estimate.value


def magnitude(estimate: Estimate) -> tuple[bool, Estimate]:
    """Return whether it is negative, and its size: a negative cost is told as a gain, a negative saving as a loss."""
    return (True, estimate.negated()) if leaning(estimate) < 0 else (False, estimate)


def say_saving(subject: str, saving: Estimate, other: str, words: PageWords) -> str:
    """Say what one thing saves against another, and claim no more than the interval shows. Both are noun phrases."""
    if saving.value is None:
        claim = "{subject} cannot be compared with {other}."
    elif sign(saving) > 0:
        claim = "{subject} saves {saving:per_row} against {other}."
    elif sign(saving) < 0:
        claim = "{subject} loses {loss:per_row} against {other}."
    elif saving.bounds_only:
        claim = "{subject} may save or lose against {other}: unseen outcomes leave the saving {saving:per_row}."
    elif saving.value > 0:
        claim = "{subject} saves {saving:per_row} against {other}, a difference that could be chance."
    elif saving.value < 0:
        claim = "{subject} loses {loss:per_row} against {other}, a difference that could be chance."
    else:
        claim = "{subject} costs the same as {other} on these {rows}."
    return words.say(claim, subject=subject, other=other, saving=saving, loss=saving.negated())


def saving_in_all(record: Record, words: PageWords) -> str:
    """Give a clear saving as a share, and as a sum unless weights make the rows stand for some other number."""
    if (compared := baseline(record)) is None or sign(compared[2]) <= 0 or compared[2].bounds_only:
        return ""
    _, other, saving = compared
    n, saved, before = saving.n, saving.value or 0, other.cost.value or 0
    share = (
        saved / before if (point(other.cost) or 0) > 0 and (record.policies["audited"].cost.value or 0) >= 0 else None
    )
    if other.total_cost is None or not math.isclose(before * n, other.total_cost):
        return "" if share is None else words.say("That is {share:percent.2} of the cost.", share=share)
    low, high = (None if end is None else end * n for end in (saving.low, saving.high))
    total = rounded(n * saved, like=Estimate(low=low, high=high))
    if share is None:
        return words.say("That is about {total:in_unit} over the {n:rows} compared.", total=total, n=n)
    both = "That is {share:percent.2} of the cost, or about {total:in_unit} over the {n:rows} compared."
    return words.say(both, share=share, total=total, n=n)


def todays_rule(record: Record) -> str:
    """Describe it in the owner's words, or else in ours."""
    current = record.policies.get("current")
    return sentence(record.about.current_rule or current.description) if current else ""


def service_level(record: Record, words: PageWords) -> str:
    """Say whether the promise of a quantity was kept."""
    audited = record.policies["audited"]
    delivered, promised = audited.service_level, audited.promised_service_level
    if delivered is None or delivered.value is None:
        return ""
    if promised is None:
        text = "The amount provided met the need in {delivered:rate_and_interval} of {rows}."
    elif delivered.clearly_below(promised):
        text = SERVICE_LEVEL_MISSED
    elif delivered.value >= promised:
        text = (
            "The promised service level of {promised:share} was kept: the need was met in "
            "{delivered:rate_and_interval} of {rows}."
        )
    else:
        text = (
            "The promised service level of {promised:share} was missed, though that could be chance: the need was "
            "met in {delivered:rate_and_interval} of {rows}."
        )
    return words.say(text, delivered=delivered, promised=promised)


def uncapped(record: Record, words: PageWords) -> list[str]:
    capped = any(cap.binding for cap in record.decision.capacities)
    return [words.say("The other rules are not held to the caps.")] if capped else []


def outlook(record: Record, words: PageWords) -> str:
    """Say how the audited rule differs from today's, or else from the one that ignores costs, before any outcome."""
    name = next((name for name in ("current", "naive") if name in record.policies), "")
    if not (name and (changed := record.policies[name].changed)):
        return ""
    before, after = record.policies[name].expected_cost, record.policies["audited"].expected_cost
    if not changed.count:
        return words.say("It decides every {row} as {other:policy} does.", other=name)
    differs = "It decides {changed:rows} of {n:,} otherwise than {other:policy}."
    if words.weighted:
        differs = "It decides {share:rate} of the {rows} otherwise than {other:policy}."
    said = words.say(differs, changed=changed.count, n=changed.n, share=changed, other=name)
    if before is None or after is None or changed.n < record.rows.test:
        return said
    saves = "If the predictions hold, the cost falls by {amount:number.2:each}."
    loses = "If the predictions hold, the cost rises by {amount:number.2:each}."
    return joined(
        said, words.say(saves if before >= after else loses, amount=abs(before - after)), *uncapped(record, words)
    )


def expected_yield(forecast: YieldForecast | None, words: PageWords) -> str:
    if forecast is None or not forecast.rows:
        return ""
    said = ["For the {n:rows} with no outcome yet, the rule says to act on {tried:,}."]
    if forecast.tried:
        gain = "Expect to find about {found}, for a net gain of {amount:in_unit} against not acting."
        loss = "Expect to find about {found}, for a net loss of {amount:in_unit} against not acting."
        said += [gain if forecast.expected_gain >= 0 else loss, "This is a forecast from the predictions."]
    said += ["These figures count each {row} once, whatever its weight."] * words.weighted
    likely = "{middle:number.2} ({low:number.2} to {high:number.2})"
    found = words.say(likely, middle=forecast.expected_found, low=forecast.low, high=forecast.high)
    amount = number(abs(forecast.expected_gain), 2)
    sentences = (words.say(one, n=forecast.rows, tried=forecast.tried, found=found, amount=amount) for one in said)
    return joined(*sentences)
