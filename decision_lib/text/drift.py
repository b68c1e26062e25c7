"""What drifted, in words."""

from collections.abc import Iterator, Sequence

from decision_lib.core.language import spoken
from decision_lib.record.drift import Drift, DriftCheck
from decision_lib.text.words import Words

_CHANGES = {
    "mean": "The mean went from {before} to {after}.",
    "mean_date": "The mean date went from {before:epoch_day} to {after:epoch_day}.",
    "empty_share": "The share of empty cells went from {before:.1%} to {after:.1%}.",
    "mix": "The mix of levels moved by {distance:points.2}.",
    "outcome_rate": "The outcome rate went from {before:.2%} to {after:.2%}.",
    "flag_rate": "{after:.1%} of the rows lie outside the domain, where {before:.1%} were expected.",
}


def with_summaries(drift: Drift) -> Drift:
    """Write each check's `summary` from its values. A check that has one keeps it."""
    words = Words({})
    return drift.with_each(lambda check: check.replace(summary=check.summary or " ".join(_sentences(check, words))))


def _sentences(check: DriftCheck, words: Words) -> Iterator[str]:
    if check.measure == "mean":
        yield words.say(_CHANGES["mean"], before=_mean(check.before, words), after=_mean(check.after, words))
    elif check.measure:
        yield words.say(_CHANGES[check.measure], **dict(check))
    if check.new_levels:
        yield words.say("Levels not seen before hold {share:.1%}.", share=check.new_levels)
    if check.implied_rate_change:
        yield words.say(
            "It looks like a change of {points:+.1f} points or more in the outcome rate.",
            points=100 * check.implied_rate_change,
        )
    if check.p_value is None:
        yield words.say("It is not tested, since the rows with a known outcome have other predictions than the rest.")
    if check.cost_from_nothing:
        yield words.say("The validation rows cost nothing, and these do.")
    if check.cost_change is not None:
        yield words.say("That is worth {share:.0%} of the cost.", share=abs(check.cost_change))
    if check.large and not check.drifted:
        yield words.say("These rows cannot tell that from chance.")


def _mean(mean: float | None, words: Words) -> str:
    if mean is None:
        return words.say("a number too large to hold")
    return spoken().digits(f"{mean:,.0f}" if 1e3 <= abs(mean) < 1e15 else f"{mean:.4g}")


def watch_note(drifting: Sequence[DriftCheck], rows: int) -> str:
    words = Words({})
    if not drifting:
        return words.say("The drift watch saw no shift beyond that of ordinary days, on {n:rows}.", n=rows)
    causes = list(dict.fromkeys(map(words.drifting, drifting)))
    return words.say("The drift watch saw a shift in {causes:list}, on {n:rows}.", causes=causes, n=rows)
