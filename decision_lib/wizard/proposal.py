"""A first spec for a table, and what was guessed on the way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key
from decision_lib.core.names import name_from
from decision_lib.core.prose import quoted, quoted_list
from decision_lib.spec.data import Source
from decision_lib.spec.fields import as_list
from decision_lib.tables import Table, open_source
from decision_lib.tables.headers import find_columns
from decision_lib.wizard import vocabulary
from decision_lib.wizard.chances import with_direction
from decision_lib.wizard.costs import Pricing
from decision_lib.wizard.effects import Declaration, Log
from decision_lib.wizard.guess import Guess, known_levels
from decision_lib.wizard.intervals import interval_columns
from decision_lib.wizard.long_format import refuse_long_format
from decision_lib.wizard.predictions import guesses
from decision_lib.wizard.roles import chance_column, logged_actions, other_roles, split_column
from decision_lib.wizard.sample import SampledColumn, sample_columns
from decision_lib.wizard.writing import inline, yaml_line, yaml_section

_COMMENTS = {
    "outcome": "what happened; an empty cell means not known yet",
    "id": "names one case",
    "subject": "rows that share this are not independent",
    "groups": "who to report on",
    "features": "the model's inputs: remove any that it does not see",
    "positive": "the outcome that is the event",
    "score": "any scale",
    "lower_means_event": "remove this if higher means likelier",
    "confidence": "the probability of whichever label was predicted",
    "means": "label: outcome",
    "classes": "in the order of the lists",
    "interval": "level: the share of outcomes that it is meant to hold",
    "quantiles": "level: column",
}
_EFFECTIVENESS = "What share of events does acting prevent? Blank means all of them"
_LOGGED = {
    "threshold": "1 or yes must mean that the event was acted against",
    "go_no_go": "1 or yes must mean go",
    "matrix": "the class that was named",
    "quantity": "the amount that was provided",
}
_LATER = """\
# To see what the rule saves, give today's; to get a verdict, give limits. For example:
{current}
# gates: [{{metric: saving, min: 0}}]
"""


@dataclass(frozen=True)
class Corrections:
    """What the user has settled."""

    outcome: str | None = None
    prediction: Sequence[str] = ()
    positive: str | None = None
    actions: str | None = None
    level: float | None = None


@dataclass(frozen=True)
class SpecDraft:
    source: Source
    headers: tuple[str, ...]
    guess: Guess
    roles: Mapping[str, Any]
    split: SampledColumn | None
    log: Log
    doubts: tuple[str, ...]

    @property
    def columns(self) -> dict[str, Any]:
        return {"outcome": self.guess.outcome.name, **self.roles}

    @property
    def prediction(self) -> dict[str, Any]:
        keys = self.guess.prediction.model_dump(exclude_defaults=True)
        return dict(sorted(keys.items(), key=lambda item: item[0] == "positive"))

    def summary(self) -> list[str]:
        return [f"  {key:<14} {inline(value)}" for key, value in (self.prediction | self.columns).items()]

    def spec(self, path: str, pricing: Pricing, costs: Mapping[str, float | str], logged: Declaration | None) -> str:
        """Return the spec's text. `path` is the table's, as seen from the spec."""
        decision = {"kind": pricing.kind} | {key: costs.get(key) for key in pricing.questions}
        parts = [
            "# The columns below are guesses: read them before you rely on the audit.\n"
            + yaml_line("name", _slug(path)),
            self._data(self.source.model_dump(exclude_defaults=True) | {"path": path}),
            yaml_section("columns", self.columns, _COMMENTS),
            yaml_section("prediction", self.prediction, _COMMENTS),
            yaml_section("decision", decision, {**pricing.questions, "effectiveness": _EFFECTIVENESS}),
            *([logged.line()] if logged else []),
            _LATER.format(current=self._example_of_current(pricing, logged)),
        ]
        return "\n\n".join(parts)

    def _example_of_current(self, pricing: Pricing, logged: Declaration | None) -> str:
        if logged and logged.settled and "means" in logged.keys:
            return yaml_line("# current", {key: logged.keys[key] for key in ("column", "means")})
        if self.guess.prediction.form == "probability" and not self.log.actions:
            return yaml_line("# current", {"above": 0.5})
        column = self.log.actions.name if self.log.actions else "action_taken"
        return yaml_line("# current", {"column": column}, _LOGGED[pricing.kind])

    def _data(self, source: dict[str, Any]) -> str:
        halves = "half of its rows fit the rule, and the others judge it"
        if self.split is None:
            return yaml_section("data", source, {"path": halves})
        validation, test = (
            [level for key, level in self.split.levels.items() if key in names]
            for names in (vocabulary.VALIDATION, vocabulary.TEST)
        )
        if not (validation and test):
            return yaml_section("data", source | {"where": {self.split.name: validation + test}}, {"path": halves})
        parts = {"validation": validation, "test": test}
        return yaml_section("data", {role: source | {"where": {self.split.name: parts[role]}} for role in parts}, {})


def propose(source: Source, choices: Corrections) -> SpecDraft:
    table = open_source(source, role="table")
    columns, unreadable = sample_columns(table)
    refuse_long_format(table.name, columns)
    split, chance, actions = split_column(columns), chance_column(columns), _actions(table, columns, choices.actions)
    columns = [column for column in columns if column not in (split, chance, actions)]
    ranked = _ranked(table, columns, unreadable, choices)
    guess = with_direction(_with_level(_with_positive(ranked[0], choices.positive), choices.level))
    others = [column for column in columns if column is not guess.outcome and column not in guess.used]
    actions, forecasts = actions or logged_actions(others), _other_forecasts(guess, ranked, columns)
    roles = other_roles([column for column in others if column is not actions and column not in forecasts])
    unknown = [level for key, level in guess.outcome.levels.items() if key in vocabulary.UNKNOWN]
    unknown = [level for level in unknown if level not in source.missing]
    doubts = [*_doubts(guess, ranked, choices), *(f"A column is left out. {error}" for error in unreadable)]
    if unknown:
        doubts.append(f"The outcome {quoted_list(unknown)} is taken to mean not known yet.")
    if split:
        doubts.append(f"{quoted(split.name)} is taken to say which rows to use; training rows are left out.")
    if subject := roles.get("subject"):
        doubts.append(f"Rows that share {quoted(subject)} are taken to depend on each other.")
    if actions:
        doubts.append(f"{quoted(actions.name)} is taken to hold the actions taken; choose with --actions.")
    if chance:
        doubts.append(f"{quoted(chance.name)} is taken as the chance that a row's outcome was left to be seen.")
    if unused := _without_role([column for column in others if column is not actions], roles):
        doubts.append(f"Not used: {quoted_list(unused, 12)}.")
    source = source.replace(missing=(*source.missing, *unknown))
    return SpecDraft(source, table.columns, guess, roles, split, Log(guess, actions, chance), tuple(doubts))


def _other_forecasts(guess: Guess, ranked: list[Guess], columns: list[SampledColumn]) -> list[SampledColumn]:
    """Return the columns of other ensembles, spreads, intervals and predicted labels. They are no features."""
    members = [column for other in ranked if other.prediction.members for column in other.used]
    labels = [column for other in ranked for column in other.used if column.words & vocabulary.LABEL]
    numbers = [column for column in columns if column.is_number]
    subject = guess.used[0].words  # of mean_se, "mean"
    spreads = [each for each in numbers if each.words & vocabulary.SD and each.words - vocabulary.SD == subject]
    return members + labels + spreads + (interval_columns(numbers) if guess.prediction.quantile_columns else [])


def _actions(table: Table, columns: list[SampledColumn], name: str | None) -> SampledColumn | None:
    if name is None:
        return None
    header = table.columns[find_columns([name], table.columns, table.name)[name]]
    if column := next((each for each in columns if each.name == header), None):
        return column
    raise InputError(f"{table.name}: the column of actions, {quoted(name)}, is empty or cannot be read.")


def _without_role(columns: list[SampledColumn], roles: Mapping[str, Any]) -> list[str]:
    entries = [entry for role in roles.values() for entry in as_list(role)]
    used = {entry if isinstance(entry, str) else entry["column"] for entry in entries}
    return [column.name for column in columns if column.name not in used]


def _ranked(
    table: Table, columns: list[SampledColumn], unreadable: list[InputError], choices: Corrections
) -> list[Guess]:
    def named(names: Sequence[str]) -> list[SampledColumn]:
        headers = [table.columns[index] for index in find_columns(names, table.columns, table.name).values()]
        return [column for header in headers for column in columns if column.name == header]

    chosen = named(choices.prediction)
    outcomes = named([choices.outcome]) if choices.outcome else [each for each in columns if each not in chosen]
    outcomes = [each for each in outcomes if choices.outcome or not (each.is_time or each.is_list)]
    ranked = guesses(outcomes, chosen or ([] if choices.prediction else columns), chosen=bool(chosen))
    if choices.prediction:
        ranked = [guess for guess in ranked if guess.refusal or len(guess.used) == len(choices.prediction)]
        ranked.sort(key=lambda guess: bool(guess.refusal))
    if len(chosen) == 1:  # a label and its confidence mean nothing apart
        whole = guesses(outcomes, columns, chosen=False)
        ranked = [guess for guess in whole if guess.prediction.label and chosen[0] in guess.used] or ranked
    if ranked and ranked[0].refusal:
        raise InputError(f"{table.name}: {ranked[0].refusal}")
    if not ranked or (ranked[0].evidence < 2 and not choices.outcome):
        raise InputError("\n".join(map(str, unreadable)) if unreadable else _no_guess(table, outcomes, choices))
    return [guess for guess in ranked if not guess.refusal]


def _no_guess(table: Table, outcomes: list[SampledColumn], choices: Corrections) -> str:
    if choices.outcome and not outcomes:
        return f"{table.name}: the outcome {quoted(choices.outcome)} is empty. An audit needs known outcomes."
    if choices.outcome and _holds_other_than_two_labels(outcomes[0]):
        return (
            f"{table.name}: the outcome {quoted(outcomes[0].name)} holds {quoted_list(outcomes[0].levels.values())}.\n"
            "An event has two outcomes, and more classes need a column named after each. Mark a cell that means "
            '"not known" with --missing, or write the spec by hand, with `positive` and `negative` under `prediction`.'
        )
    return (
        f"{table.name}: found no prediction with an outcome that fits it, among {quoted_list(table.columns, 30)}.\n"
        "Name them with --outcome and --prediction. A prediction is one column of probabilities or scores, a label "
        "with its confidence, a column named after each class or one of lists, a mean with its sd, an interval, an "
        "ensemble's members, or quantiles named like q10 and q90."
    )


def _holds_other_than_two_labels(outcome: SampledColumn) -> bool:
    return (not outcome.is_number or outcome.variety <= 5) and len(known_levels(outcome)) != 2


def _with_positive(guess: Guess, positive: str | None) -> Guess:
    if positive is None:
        return guess
    levels = known_levels(guess.outcome)
    if guess.family != "event" or label_key(positive) not in levels:
        raise InputError(
            f"--positive names one of two outcomes, and {quoted(guess.outcome.name)} holds "
            f"{quoted_list(levels.values())}. Correct it, or name another column with --outcome."
        )
    prediction = guess.prediction.replace(positive=levels[label_key(positive)])
    if prediction.probability and len(guess.used) == 2:  # a column for each outcome
        prediction = prediction.replace(probability=guess.used[list(levels).index(label_key(positive))].name)
    return replace(guess, prediction=prediction)


def _with_level(guess: Guess, level: float | None) -> Guess:
    if level is None:
        return guess
    if (interval := guess.prediction.interval) is None:
        raise InputError(
            "--level belongs to one interval, and the prediction is none. Name its ends with --prediction."
        )
    if not 0 < level < 1:
        raise InputError(f"--level: {level:g} is not a share between 0 and 1. Write 0.9, not 90.")
    return replace(guess, prediction=guess.prediction.replace(interval=interval.replace(level=level)), doubt="")


def _doubts(guess: Guess, ranked: list[Guess], choices: Corrections) -> Iterator[str]:
    close = [other for other in ranked if other.evidence > guess.evidence - 3]
    outcomes = dict.fromkeys(other.outcome.name for other in close if other.outcome is not guess.outcome)
    predictions = dict.fromkeys(other.used[0].name for other in close if other.used[0] not in guess.used)
    if outcomes:
        yield f"The outcome could also be {quoted_list(outcomes, 4)}; choose with --outcome."
    if predictions:
        yield f"The prediction could also be {quoted_list(predictions, 4)}; choose with --prediction."
    if guess.doubt:
        yield guess.doubt
    positive = guess.prediction.positive
    if positive and not choices.positive and label_key(positive) not in vocabulary.YES:
        yield f"{quoted(positive)} is taken as the event that the model predicts; choose with --positive."


def _slug(path: str) -> str:
    return name_from(PurePath(path.partition("?")[0]).name.split(".")[0]) or "audit"
