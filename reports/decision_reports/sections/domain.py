"""Where the model may be trusted, and what happens elsewhere."""

from decision_lib.record import Record
from decision_lib.record.domain import DomainSummary, FeatureExtent
from decision_reports import table
from decision_reports.blocks import Block, Bullets, Fold, Section, Text, present
from decision_reports.numbers import number, percent, with_interval
from decision_reports.table import Cell, Column, Table
from decision_reports.words import Words, capital, counted

_RULES = {
    "declared_range": "Beyond a declared limit",
    "learned_range": "Beyond the range seen before",
    "unseen_category": "A category not seen before",
    "missing_value": "A missing value, never missing before",
    "mahalanobis": "An unusual combination of values",
    "nearest_neighbour": "Far from every known example",
}


def section(record: Record, words: Words) -> Section:
    title, domain = "Where the model can be trusted", record.domain
    if domain is None:
        return Section(
            "domain",
            title,
            ["To check the model's inputs, list them under “columns.features” in the spec."],
        )
    blocks: list[Block | None] = [
        Bullets(domain.statement),
        _sides(domain, words),
        _confident_and_wrong(domain, words),
        Text(f"While a drift alarm is open, the policy says for every {words.row}: {domain.on_drift}."),
        _flags(domain, words),
        _actions(domain, words),
        Fold(f"The domain of {counted(len(domain.features), 'input')}", [_features(domain, words)])
        if domain.features
        else None,
    ]
    return Section("domain", title, _conclusion(domain, words), present(blocks))


def _rule(rule: str) -> str:
    return _RULES.get(rule, capital(rule.replace("_", " ")))


def _conclusion(domain: DomainSummary, words: Words) -> list[str]:
    known = "the model's domain, the range of inputs that it is known on"
    if not domain.outside.rows:
        return [f"Every audited {words.row} lies inside {known}."]
    text = f"{with_interval(domain.flag_rate, rate=True)} of the {words.rows} lie outside {known}."
    if not domain.chance_rate:
        return [text]
    more = "more" if (domain.flag_rate.low or 0) > domain.chance_rate else "not clearly more"
    return [text, f"That is {more} than the {percent(domain.chance_rate, 2)} expected by chance."]


def _confident_and_wrong(domain: DomainSummary, words: Words) -> Text | None:
    if (wrong := domain.confident_and_wrong) is None or wrong.value is None:
        return None
    among = f"{wrong.count or 0:,} of the {words.count(wrong.n)} outside with a known outcome"
    return Text(f"The model was at least 90% sure, and yet wrong, on {among}: {with_interval(wrong, rate=True)}.")


def _sides(domain: DomainSummary, words: Words) -> Table | None:
    if not domain.outside.rows:
        return None
    sides = {"Inside": domain.inside, "Outside": domain.outside}
    if domain.outside_as_usual != domain.outside:
        sides["Outside, if decided as usual"] = domain.outside_as_usual
    costs = [side.cost for side in sides.values()]
    columns = table.filled(
        table.texts("Where", sides),
        table.counts(capital(words.rows), (side.rows for side in sides.values())),
        table.amounts("Cost", costs, words.each),
        table.interval_bars("Likely cost", costs, None),
        table.rates(words.metric("error_rate"), (side.error_rate for side in sides.values())),
        table.rates_if_any(words.metric("reject_rate"), [side.reject_rate for side in sides.values()]),
    )
    return Table("sides", "Inside and outside the domain", columns)


def _flags(domain: DomainSummary, words: Words) -> Table | None:
    if not (flags := sorted((flag for flag in domain.flags if flag.rows), key=lambda flag: -flag.rows)):
        return None
    columns = table.filled(
        table.texts("Reason", (_rule(flag.rule) for flag in flags)),
        table.texts("Input", (words.name(flag.feature or "") for flag in flags)),
        table.counts(capital(words.rows), (flag.rows for flag in flags)),
    )
    return Table(
        "flags", f"Why {words.rows} lie outside", columns, f"One {words.row} may have several reasons.", sortable=True
    )


def _actions(domain: DomainSummary, words: Words) -> Table | None:
    if len(actions := domain.actions) < 2:
        return None
    columns = [
        table.texts("Option", (capital(option.action) for option in actions)),
        Column(
            "Cost",
            [Cell(number(o.cost), ["too few outside to price it"] * (o.cost is None)) for o in actions],
            note=words.each,
        ),
        table.badges("Result", (("Chosen", "pass") if option.chosen else ("", "") for option in actions)),
    ]
    return Table("domain-actions", "Options outside the domain, priced on the validation data", columns)


def _span(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "" if low == high else f"up to {number(high, 4)}" if low is None else f"from {number(low, 4)}"
    return f"{number(low, 4)} to {number(high, 4)}"


def _seen(feature: FeatureExtent) -> str:
    if feature.categories is not None:
        return counted(feature.categories, "category", "categories")
    return _span(*feature.seen) if feature.seen else ""


def _features(domain: DomainSummary, words: Words) -> Table:
    features = domain.features
    columns = table.filled(
        table.texts("Input", (words.name(feature.name) for feature in features)),
        table.texts("Seen", map(_seen, features)),
        table.texts("Accepted", (_span(feature.low, feature.high) for feature in features)),
        table.texts("Declared", (_span(*feature.declared) if feature.declared else "" for feature in features)),
        table.texts("May be missing", ("yes" if feature.may_be_missing else "no" for feature in features)),
    )
    source = (
        f"Learned from {words.count(domain.learned_rows)} of the {domain.learned_from} data."
        if domain.learned_from
        else ""
    )
    return Table("features", "The range of each input", columns, source)
