"""What each finding says, and what it advises."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeAlias

from decision_lib.core.said import joined, tr
from decision_lib.text.words import Words

Variants: TypeAlias = str | Mapping[str, str]


class Wording(NamedTuple):
    """Where the wording varies, a mapping holds each variant whole."""

    title: str  # for a notice or a list; it names no group, column or figure
    message: Variants
    advice: Variants = ""
    mend: Variants = ""  # for whoever keeps the spec; only this may name keys and commands


def title_of(code: str) -> str:
    """A record of a later version may hold a code that this one lacks."""
    return tr(WORDINGS[code].title) if code in WORDINGS else code.replace("_", " ").capitalize()


def worded(code: str, variant: Collection[str], values: Mapping[str, object], words: Words) -> tuple[str, str, str]:
    """Return a finding's message, its advice, and the mend that ends the advice. `variant` names the choices.

    >>> worded("crossed_quantiles", (), {"n": 1200}, Words({"row": "day"}))
    ('Quantiles cross in 1,200 audited days, and were sorted.', '', '')
    """
    message, advice, mend = (words.say(_chosen(sentences, variant), **values) for sentences in WORDINGS[code][1:])
    if isinstance(n := values.get("other_groups"), int) and n:
        also = words.say_counted(
            "This finding also concerns {n:,} other group.", "This finding also concerns {n:,} other groups.", n
        )
        message = joined(message, also)
    return message, joined(advice, mend), mend


def _chosen(sentences: Variants, variant: Collection[str]) -> str:
    if isinstance(sentences, str):
        return sentences
    return next((sentences[name] for name in variant if name in sentences), "")


_SEPARATE = (
    "Judge on rows that nothing was fitted on.",
    "Separate the two sources with “where”, or give one table.",
)
_EXTEND = (
    {
        "as_usual": "Extend the model to such {rows}, or hand them to a person.",
        "overruled": "Extend the model to such {rows}.",
    },
    {"as_usual": "To hand them over, set “domain.action”."},
)
_LIMIT_THE_GAP = (
    "Decide whether to accept that, or to limit it. Groups of different risk differ even under a sound model."
)

_SEE_MORE = {
    "hold_out": "Leave a small random share undone. The report prices that. Withholding an action from people may "
    "need an ethics approval.",
    "log_chances": "Once the holdout is in force, keep each decision's chance of being left undone.",
    "spared": "The holdout spares these {rows}. To learn about them too, widen its limit on the loss.",
}
_HOLD_OUT = {
    "hold_out": "Add “holdout: {{share: 0.05}}” to the spec.",
    "log_chances": "That is the decisions' “chance_seen”. Name it as “logged.chance”.",
}
_ADOPT = "Adopt it with “approve --proposal”."
SERVICE_LEVEL_MISSED = (
    "The promised service level of {promised:share} was not kept: the need was met in {delivered:rate_and_interval} "
    "of {rows}."
)

WORDINGS = {
    # What the decisions did to the evidence
    "outcomes_look_changed": Wording(
        "Past actions seem to have changed the outcomes",
        {
            "absent": "No event at all is recorded for the {rows} that got “{action:action}”, though the others point "
            "to many. That action seems to hide or prevent them, so costs and savings taken at face value are wrong.",
            "fewer": "Of the {rows} that got “{action:action}”, {seen:share} had the event, where the others point to "
            "about {expected:percent.2}. That action seems to hide or prevent events, so costs and savings taken at "
            "face value are wrong.",
        },
        {
            "declare": "Have the audit repeated with that effect declared.",
            "log": "Have the audit repeated with that effect declared.",
            "denied": "It was declared that actions have no effect, and the figures take that on trust. Check it.",
        },
        {
            "declare": "Add “{lines}” to the spec, and audit again. If the action has no such effect, write "
            "“effect: none”.",
            "log": "Add “{lines}” to the spec, with the column of the actions that were taken, and audit again. If "
            "the action has no such effect, write “effect: none”.",
        },
    ),
    "effect_undeclared": Wording(
        "The policy's own effect on the outcomes is not declared",
        {
            "policy": "If this policy was in force for these {rows}, its actions changed their outcomes, and the "
            "figures are off. The data do not show that, but may be too few to.",
            "current": "If today's rule was applied to these {rows}, acting prevented some of their events, and the "
            "figures are off.",
        },
        "Find out whether that is so, and declare it.",
        "Write “logged: {{effect: {effect}}}”, or “logged: {{effect: none}}”.",
    ),
    "two_past_rules": Wording(
        "It is unclear which rule decided these rows",
        "The outcomes are corrected for today's rule. If this policy decided these {rows} instead, the figures are "
        "off.",
        "Find out which it was.",
        "Name the column of the actions that were taken as “logged.column”. Or, if the policy decided them, remove "
        "“current”.",
    ),
    "cost_reveals_outcome": Wording(
        "A cost column gives the outcome away",
        "The cost in “{column:name}” all but gives the outcome away, as one does that is filled in after the event. "
        "The "
        "rule reads it, so its saving could not be had in practice.",
        "Give a cost that is known when deciding: a typical amount, or an estimate for every {row}. If this one is "
        "known by then, it belongs in the model.",
    ),
    "chances_look_wrong": Wording(
        "The logged chances do not fit the outcomes seen",
        {
            "more": "More outcomes were seen than the logged chances allow, by {gap:.1f} in 100 {rows} drawn.",
            "fewer": "Fewer outcomes were seen than the logged chances promise, by {gap:.1f} in 100 {rows} drawn.",
        },
        "Check that the draw was followed, and that its outcomes are in.",
        "“logged.chance” must be the chance of being left to be seen, not of being acted on.",
    ),
    "effectiveness_differs": Wording(
        "Acting is not as effective as stated",
        {
            "measured": "Acting prevented {measured:rate_and_interval} of the {events}, not the {stated:percent} "
            "stated.",
            "bounded": "So many events happened despite acting that it can prevent at most {most:share} of them, not "
            "the {stated:percent} stated.",
        },
        "Correct the stated effectiveness, and refit the rule.",
        "It is “decision.effectiveness”.",
    ),
    "effectiveness_assumed": Wording(
        "The figures rest on the stated effectiveness",
        "For {share:share} of the {rows}, what would have happened without acting is worked out from the stated "
        "effectiveness, which nothing here tests.",
        _SEE_MORE,
        _HOLD_OUT,
    ),
    "unseen_outcomes": Wording(
        "Some outcomes could not be seen",
        "For {share:share} of the {rows} the outcome had no chance of being seen. Figures that turn on those are given "
        "as bounds, which more data will not narrow.",
        _SEE_MORE | {"sample": "Give every {row} some chance of being drawn for the sample."},
        _HOLD_OUT,
    ),
    "releases_unseen": Wording(
        "The rule lets through cases of an unseen kind",
        {
            "audited": "The rule lets through {rows} of a kind whose outcomes nobody has seen: {share:share} of all. "
            "That rests on extending the forecast to them.",
            "refit": "The refit would let through {rows} of a kind whose outcomes nobody has seen: {share:share} of "
            "all. That rests on extending the forecast to them.",
        },
        "Try a few of them first, drawn at random. Where they are people, that may need an ethics approval.",
        "Put a “holdout” on the rule that runs today.",
    ),
    # The model
    "inverted_model": Wording(
        "The predictions point the wrong way",
        "The predictions point the wrong way: they do worse than chance.",
        "Have it checked that outcomes and predictions were read the right way round.",
        "Check “positive”, and that each prediction column belongs to the outcome or class it is listed under. "
        "Where a low “score” means the event, add “lower_means_event: true”.",
    ),
    "few_events": Wording(
        "There are too few validation rows to recalibrate well",
        {
            "events_unchanged": "The validation data hold only {n:,} of the rarer outcomes, so the predictions were "
            "left as they are.",
            "events_unsure": "The validation data hold only {n:,} of the rarer outcomes, so the recalibration is "
            "unsure.",
            "rows_unchanged": "The validation data hold only {n:rows}, so the predictions were left as they are.",
            "rows_unsure": "The validation data hold only {n:rows}, so the recalibration is unsure.",
        },
        "Give validation data with at least {fewest}, and better 100.",
    ),
    "class_not_in_validation": Wording(
        "The validation rows lack an outcome",
        {
            "at_all": "No validation row has the outcome {classes:quoted_list}, so recalibration can neither check nor "
            "correct what the model says of that. It does not rule it out.",
            "in_groups": "Some groups have no validation row with the outcome {classes:quoted_list}, so their own "
            "recalibration can neither check nor correct what the model says of that. It does not rule it out.",
        },
        "Give validation rows of every outcome.",
    ),
    "pooled_calibrator": Wording(
        "Small groups share one recalibration", "Groups too small for a recalibration of their own use the overall one."
    ),
    "miscalibrated": Wording(
        "The model's own chances are off",
        "The model's own chances are off: taking them at face value costs {cost:per_row} more.",
        "Do not quote them as chances. The policy file corrects them.",
    ),
    "recalibration_hurts": Wording(
        "Recalibration made the decisions dearer",
        "Recalibration made the decisions dearer, by {cost:per_row}.",
        "The validation rows may be too few, or unlike the audited ones. Refit on recent ones.",
    ),
    "decides_on_miscalibrated": Wording(
        "The rule relies on chances that are off",
        "The rule relies on chances that are off: where {predicted:share} was predicted, {observed:share} was seen.",
        {
            "fitted": "Refit on data like the audited data.",
            "unfitted": "Recalibrate on validation rows.",
        },
        {"unfitted": "Write “calibration: auto”."},
    ),
    "quantile_beyond_supplied": Wording(
        "The costs call for a quantile beyond those given",
        "The costs call for a quantile beyond those given ({lowest:g} to {highest:g}), so for {n:,} audited {n:noun} "
        "it was extrapolated.",
        "Have the model predict that quantile.",
    ),
    "crossed_quantiles": Wording("Some quantiles cross", "Quantiles cross in {n:,} audited {n:noun}, and were sorted."),
    "zero_sd": Wording(
        "Some predictions have no spread",
        "The model claims to be certain, with no spread, for {n:,} audited {n:noun}.",
        "Check that 0 does not stand for a missing value.",
    ),
    "no_uncertainty": Wording(
        "The prediction is taken as certain",
        "The prediction is a mean with no spread, so the rule takes it as certain and ignores the costs.",
        "Have the model state its spread, or give validation rows to learn that from.",
        "The spread goes under “prediction.sd”.",
    ),
    "challenger_better": Wording(
        "A challenger would cost less",
        {
            "alone": "The challenger “{challenger}” would save {saving:per_row}.",
            "with_refit": "The challenger “{challenger}” would save {saving:per_row}. A new rule for the audited model "
            "would save {by_refit:amount} of that.",
        },
        {
            "only": "Audit it in full, and consider switching to it.",
            "picked": "Audit it in full on fresh {rows}, and consider switching to it. As the best of {n}, it may "
            "save less there.",
        },
    ),
    "no_validation": Wording(
        "There are no validation rows",
        "There is no validation data, so this audit has no recalibration, drift check or fitted rule to compare with.",
    ),
    # The data
    "overlap": Wording(
        "Some audited rows were also fitted on",
        {
            "counted": "The validation data also hold {n:,} audited {n:noun}, so the figures may flatter the rule.",
            "sampled": "The policy was fitted on some of the audited {rows}, so the figures may flatter the rule.",
        },
        *_SEPARATE,
    ),
    "identical_files": Wording(
        "A test file is a copy of a validation file", "A test file is an exact copy of a validation file.", *_SEPARATE
    ),
    "same_period": Wording(
        "Some audited rows are from the time of fitting",
        "The rule was fitted on data up to {last:day}, and some of the audited data is from that time.",
        "If they are the same rows, start the test window later.",
    ),
    "shared_subjects": Wording(
        "Some subjects were also fitted on",
        "For {n:,} audited {n:noun}, the same subject is also in the validation data.",
        "The figures speak for known subjects more than for new ones.",
    ),
    "no_outcome_column": Wording(
        "The outcome column is absent",
        "The column “{column}” is absent for {n:,} audited {n:noun}, so their outcomes count as not known yet.",
        "If they are not new candidates, check the column's name.",
    ),
    "no_outcomes": Wording(
        "No outcome is known yet",
        "No audited {row} has an outcome yet, so cost and errors cannot be measured.",
        "Audit again when outcomes have arrived.",
    ),
    "selective_outcomes": Wording(
        "The known outcomes are not typical",
        {
            "by_action": "Outcomes are known more often after one action than another, so cost and error rates may be "
            "far off.",
            "by_risk": "The outcome is missing for {n:,} audited {n:noun}, and the model takes those for the riskier "
            "or dearer ones, so cost and error rates may look better than they are.",
        },
        "If an action hides the outcome, declare that. Otherwise follow up a random sample of the {rows} whose "
        "outcome is not known.",
        "Declare it under “logged”, and give a sample's chance of being drawn as “logged.chance”.",
    ),
    "unlabelled_differ": Wording(
        "The rows without an outcome differ from the rest",
        "The outcome is not known for {n:,} audited {n:noun} ({share:share}), and their predictions differ from the "
        "rest.",
        "Cost and error rates may not hold for them. Follow up a random sample.",
    ),
    "unlabelled": Wording(
        "Some outcomes are not known",
        "The outcome is not known for {n:,} audited {n:noun} ({share:share}). Cost and error rates leave them out.",
    ),
    "uneven_split": Wording(
        "The split leans towards rows without an outcome",
        "All {rows} without an outcome are audited, but only half of the others, and the two differ. So shares of all, "
        "and drift, lean towards the former.",
        "Have the audit repeated without that split.",
        "Give “validation” and “test” separately, or set “data.cross_fit: true”.",
    ),
    "listed_as_events": Wording(
        "Every id in the table of outcomes counts as an event",
        "The table of outcomes has no column “{column}”, so every id in it counts as an event.",
        "If it also lists cases without the event, give it that column.",
    ),
    "unmatched_outcomes": Wording(
        "Some outcomes match no row",
        "Of the {listed:,} ids in the table of outcomes, {n:,} match no {row} here.",
        "Unless they belong to other periods, check that both tables write their ids alike.",
    ),
    "unmatched_filter": Wording(
        "A filter asks for a value that no row has",
        "From the source “{source}”, rows were selected by {values:quoted_list} in “{column}”, which no row has.",
        "Check that no rows were left out by mistake.",
        "Under its “where”, write each value as the cells or the folders do: “01” is not “1”. "
        "If there are no such rows, remove it.",
    ),
    "read_as_stored": Wording(
        "An old policy reads some columns in its own way",
        "The policy dates from a version that read {columns:quoted_list} by the type of storage, such as 0.3 in "
        "float32 as 0.30000001. This audit reads as the policy does, so a value on a cut or a bin's edge may count on "
        "the wrong side.",
        "Audit without the policy to fit one that reads cells by their value, and approve that.",
    ),
    "repeated_id": Wording(
        "Some ids recur",
        {
            "apart": "An earlier row's id recurs in {n:,} audited {n:noun}. Each was counted as a case of its own.",
            "together": "An earlier row's id recurs in {n:,} audited {n:noun}. Intervals and limits count the rows of "
            "one id as one subject, so repeats are no new evidence.",
            "in_validation": "Ids recur in the validation data, so the rows of one id count as one subject.",
            "within_subjects": "An earlier row's id recurs in {n:,} audited {n:noun}. Intervals allow for that only "
            "where those rows have the same subject.",
        },
        "Remove any duplicates.",
        "If a case has several rows, as in repeated cross-validation, name the id's column as “subject” too.",
    ),
    "no_prediction": Wording(
        "Some rows have no prediction",
        "The model gave no prediction for {n:,} audited {n:noun} ({share:share}), which no figure includes.",
        "Find out why, and what is done with such cases in production.",
    ),
    "incomplete_current": Wording(
        "Today's action is missing for some rows",
        "No action is logged for {n:,} audited {n:noun}; today's rule is judged on the rest.",
        "Check that the logged ones are typical of all.",
    ),
    "incomplete_challenger": Wording(
        "A challenger lacks some predictions",
        "The challenger “{challenger}” has no prediction for {n:,} audited {n:noun}.",
        "Go by its paired difference, not by its cost.",
    ),
    "merged_spellings": Wording(
        "Different spellings count as one group",
        "In {columns:list}, levels that differ only in letter case or spelling count as one group.",
        "If they are different groups, give them distinct names.",
    ),
    "one_class": Wording(
        "All known outcomes are the same",
        "Every known outcome is “{outcome:name}”. The cost stands, but some rates are undefined.",
        "Check the outcome column, or audit more rows.",
        "Check “positive” too.",
    ),
    "few_effective_rows": Wording(
        "The rows count as few independent ones",
        "With their weights or subjects the audited rows count as {effective:number.2} independent ones, so the "
        "intervals may be too narrow.",
        "Audit more subjects, or rows of more even weight.",
    ),
    # The decisions
    "gate_failed": Wording(
        "A limit is broken",
        "{reason}",
        "Do not approve it as it is: mend the model or the rule, or record why the breach is accepted.",
    ),
    "one_action_always_best": Wording(
        "One action is best whatever the model says",
        "At these costs “{action:action}” is best whatever happens, so the model changes nothing.",
        "Check the costs, and their signs.",
    ),
    "reversed_costs": Wording(
        "The costs look reversed",
        "At these costs acting pays only when there is no event, so the rule acts on the lowest chances.",
        "Check the costs; a gain is a negative cost.",
    ),
    "other_costs": Wording(
        "The policy was fitted for other costs",
        "The policy was fitted for other costs. It decided as it would, and today's costs priced the result.",
        "Fit a policy for today's costs, or adopt the proposed one.",
    ),
    "no_better_than_constant": Wording(
        "The rule is not shown to beat one without a model",
        {
            "unproven": "The rule is not shown to beat one that needs no model: {description}",
            "no_better": "The rule does no better than one that needs no model: {description}",
        },
        {
            "unproven": "Audit more data before relying on the model.",
            "no_better": "Check the costs. If they are right, prefer the simpler rule.",
        },
    ),
    "worse_than_current": Wording(
        "The rule costs more than today's",
        "The rule costs {cost:per_row} more than today's.",
        "Keep today's rule, unless a limit requires this one.",
    ),
    "cheaper_rule": Wording(
        "A cheaper rule exists",
        "A rule based on the costs would save {saving:per_row}.",
        "Have that rule audited.",
        "Write “rule: bayes”.",
    ),
    "fragile_cost_ratio": Wording(
        "The saving turns on the exact costs",
        {
            "lower": "The saving is gone if {varies} is {percent:number.2}% lower than stated.",
            "higher": "The saving is gone if {varies} is {percent:number.2}% higher than stated.",
            "lower, in money": "The saving is gone if {varies} is {percent:number.2}% lower than stated, at about "
            "{even:rough:in_unit}.",
            "higher, in money": "The saving is gone if {varies} is {percent:number.2}% higher than stated, at about "
            "{even:rough:in_unit}.",
        },
        "Have that cost confirmed before switching.",
    ),
    "service_level_missed": Wording(
        "The promised service level was missed",
        SERVICE_LEVEL_MISSED,
        "Recalibrate on recent rows.",
    ),
    "capacity_exceeded": Wording(
        "A cap was exceeded",
        {
            "share": "The cap on “{action:action}” is {cap:cap}, and {needed:share} were needed.",
            "count": "The cap on “{action:action}” is {cap:cap}, and as many as {needed:,} were needed.",
        },
        {
            "forced": "The holdout, or the action outside the domain, takes more than that by itself. Cut it back, or "
            "raise the capacity.",
            "as_usual": "The cut was set on validation rows. Refit it on recent ones.",
            "overruled": "The cut was set on validation rows. Refit it on recent ones; if the action outside the "
            "domain fills the cap alone, change that.",
        },
    ),
    "budget_for_few": Wording(
        "The budget goes to a few rows without an outcome",
        "The budget for “{action:action}”, {cap:cap}, is for the {n:rows} without an outcome. At their cut, "
        "{share:share} of all {rows} get it, and the figures are of that rule.",
        "If those are no candidates, leave them out, and the budget goes to the others.",
        "Select the others with “where”.",
    ),
    "below_the_floor": Wording(
        "Some outcomes are below zero",
        "No amount is below 0, since no outcome was when the rule was fitted. For {n:,} audited {n:noun} it is.",
        "Decide whether amounts may be negative. If not, check those outcomes.",
        "If they may, give a lower “min”. If not, write “min: 0”.",
    ),
    "capacity_binds": Wording(
        "A cap raises the cost",
        "Capping “{action:action}” at {cap:cap} costs {cost:per_row}.",
        "Weigh that against the cost of more capacity.",
    ),
    "coverage_missed": Wording(
        "The share deferred missed its aim",
        "The aim was to defer the least sure {aim:share}, and {deferred:share} were deferred.",
        "Equally sure cases stay together. If many are, defer by cost; otherwise refit on recent data.",
    ),
    "other_settings": Wording(
        "The policy was fitted with other settings",
        "The policy was fitted with other settings than today's, and decided by its own.",
        "Fit a policy for today's settings, or adopt the proposed one.",
        "They differ in {keys:quoted_list}.",
    ),
    "abstention_costs_more": Wording(
        "Deferring costs more than it saves",
        "Handing {rows} to people costs {cost:per_row} more than it saves.",
        "Unless a limit requires more, defer only those for which it pays.",
        "Give “abstain.cost” alone.",
    ),
    "not_certified": Wording(
        "The error rate is not certified",
        "An error rate of {limit:share} is not certified. {reason}",
        "Certify on more, or fresher, independent rows; or allow a higher error rate.",
    ),
    "guarantee_broken": Wording(
        "The certified error rate was exceeded",
        "The error rate was to stay within {limit:share}, and is {error_rate:share} in this audit.",
        "Certify again on rows like these.",
    ),
    "guarantee_overall_only": Wording(
        "The certificate promises nothing for single groups",
        "The certified error rate of {limit:share} holds overall, and promises nothing for any one group.",
        "If each group matters, have each certified.",
        "Set “abstain.by”.",
    ),
    "defers_by_fee_alone": Wording(
        "The policy defers rows that are cheaper to decide",
        "The policy takes the fee for all that deferring costs. With the action then taken, {n:rows} that it defers "
        "would be cheaper to decide. The figures here count both.",
        {
            "proposed": "The proposed refit counts both too. Review it.",
            "refit": "Give validation rows, so that a refit can be proposed.",
        },
        {"proposed": _ADOPT},
    ),
    "refit_saves": Wording(
        "A refit would cost less",
        "A refit on the fresh validation rows would save {saving:per_row}.",
        "Review the proposed refit.",
        _ADOPT,
    ),
    # Shift
    "model_version": Wording(
        "Some rows are of another model version than the policy",
        {
            "others": "The policy belongs to model version “{version}”, and the audited rows have {found:quoted_list}.",
            "some_missing": "The policy belongs to model version “{version}”, and the audited rows have "
            "{found:quoted_list}, and some have none.",
            "all_missing": "The policy belongs to model version “{version}”, and the audited rows have none.",
            "left_out": "The policy belongs to model version “{version}”. This audit leaves out {n:rows} of "
            "{found:quoted_list}, for which it knows no approved policy.",
        },
        {
            "refit": "Review the proposed refit.",
            "no_refit": "Fit a fresh policy on validation rows of the version in use.",
        },
    ),
    "refit_of_other_version": Wording(
        "The refit is for a model version that was not audited",
        "The validation rows are of model version “{version}”, and some or all audited {rows} are not, so no "
        "refit is proposed.",
        "Once the test rows have that version, audit it by itself.",
        "Run the spec without “--policy”.",
    ),
    "mixed_versions": Wording(
        "The rows are of several model versions",
        {
            "fitting": "Fitting left out {n:,} validation {n:noun} of other model versions.",
            "judging": "This audit leaves out {n:rows} of {found:quoted_list}, for which another policy is approved.",
            "sharing": "This audit leaves out {n:rows} of {found:quoted_list}, for which another policy is approved. "
            "It gives the audited {rows} the whole capacity, which in production they share with those.",
            "unversioned": "The policy names no model version, and is judged on {rows} of {found:quoted_list} alike.",
        },
        {
            "none": "",
            "review_them": "They are not watched for drift either. While they matter, audit them too.",
            "refit_one": "Audit and approve each version, so that each has a policy of its own.",
        },
        {"review_them": "Give their own policy as “--policy”.", "refit_one": "Run the spec without “--policy”."},
    ),
    "prevalence_shift": Wording(
        "The event's rate has changed",
        "{event:capital} occurs in {validation:share} of the validation rows and {audited:share} of the audited ones.",
        "Find out whether one of them was down-sampled. If not, refit on data like the audited data.",
        "Give a down-sampled source the true share of positives, as “prevalence”.",
    ),
    "drift": Wording(
        "The data has drifted",
        "The data has drifted since the rule was fitted, in {causes}.",
        "Find out what changed, and refit on recent data if it will last.",
    ),
    "outside_domain": Wording(
        "Many rows lie outside the model's domain",
        {
            "declared": "{share:rate} of the {rows} lie outside the range of inputs that the model is known on.",
            "learned": "{share:rate} of the {rows} lie outside the range of inputs that the model is known on; by "
            "chance {by_chance:share} would.",
        },
        *_EXTEND,
    ),
    "worse_outside_domain": Wording(
        "Rows outside the domain cost more",
        "Outside the domain, the range of inputs that the model is known on, deciding as usual costs "
        "{outside:per_row}, against {inside:value} inside.",
        *_EXTEND,
    ),
    "confident_and_wrong": Wording(
        "The model is confident and wrong outside its domain",
        "Outside the domain the model was confident and wrong on {n:,} audited {n:noun} ({share:share}).",
        *_EXTEND,
    ),
    # Groups
    "groups_left_out": Wording(
        "The split left some groups unjudged",
        "The table is split by subject, which left no outcome to judge in {n:,} of the groups.",
        "Have the audit repeated without that split.",
        {
            "fitted": "Set “data.cross_fit: true”, or give “validation” and “test” from different times.",
            "frozen": "Give “validation” and “test” separately, from different times.",
        },
    ),
    "group_worse_off": Wording(
        "A group is worse off than today",
        "For “{group:group}” the rule costs {cost:per_row} more than today's.",
        "Decide whether that is acceptable, and look at the group's calibration.",
    ),
    "conflicting_gates": Wording(
        "The limits between groups cannot all be met",
        {
            "one": "No thresholds meet the limit on {limits:list}.",
            "one, trivially": "The limit on {limits:list} is met only by a rule that saves next to nothing over one "
            "action for all.",
            "several": "The limits on {limits:list} conflict: no thresholds meet them together.",
            "several, trivially": "The limits on {limits:list} conflict: they are met together only by a rule that "
            "saves next to nothing over one action for all.",
        },
        "Decide which kind of equality matters most, and loosen the rest. Groups of different risk cannot be equal in "
        "every rate.",
    ),
    "decides_by_group": Wording(
        "The rule treats groups differently",
        "The rule has thresholds by {by:grouping}.",
        "Check that the law allows it for this decision.",
    ),
    "empty_group": Wording(
        "A named group is empty",
        "No audited {row} is in the group “{name}”.",
        "Check how that group is defined.",
        "See the values under its “where”.",
    ),
    "blind_spot": Wording(
        "The model has a blind spot",
        {
            "one": "The predictions are off where {where} ({n:rows}). Deciding otherwise there would save "
            "{saving:per_row}.",
            "several": "The predictions are off in {slices} slices. Most is at stake where {where} ({n:rows}): "
            "deciding otherwise there would save {saving:per_row}.",
        },
        "Find out what the model misses there. Until it is retrained, the rule can be mended, if treating those "
        "{rows} differently is allowed.",
        "The lines to paste are under “Blind spots”.",
    ),
    "group_miscalibrated": Wording(
        "The predictions are off for a group",
        {
            "in_part": "The predictions are off within “{group:group}”, though not clearly on average: recalibrating "
            "that group on its own would save {saving:per_row} there.",
            "unpriced": "The predictions are off for “{group:group}”: on average {predicted:share} was predicted and "
            "{observed:rate} seen.",
            "gain": "The predictions are off for “{group:group}”: on average {predicted:share} was predicted and "
            "{observed:rate} seen. Recalibrating that group on its own would save {saving:per_row} there.",
            "no_clear_gain": "The predictions are off for “{group:group}”: on average {predicted:share} was predicted "
            "and {observed:rate} seen. Recalibrating that group on its own would save {saving:per_row} there, which "
            "is no clear gain.",
        },
        {
            "recalibrate": "Recalibrate by group, if treating groups differently is allowed.",
            "watch": "Watch this group in later audits.",
        },
        {"recalibrate": "Write “calibration: {{by: {column}}}”."},
    ),
    "abstention_concentrated": Wording(
        "Deferrals fall mostly on one group",
        "Deferrals fall most on “{group:group}”: {rate:rate} of those {rows} are deferred, against {overall:rate} of "
        "all.",
        "Check that waiting for a person does them no harm, and why the model is less sure of them.",
    ),
    "group_false_negative_rate": Wording(
        "A group has a high miss rate",
        {
            "answering": "For “{group:group}” the rule misses {rate:rate_and_interval} of the {events}, against "
            "{overall:share} overall.",
            "deferring": "With the reviewers' part, {rate:rate_and_interval} of the {events} are missed for "
            "“{group:group}”, against {overall:share} overall.",
        },
        _LIMIT_THE_GAP,
    ),
    "group_false_positive_rate": Wording(
        "A group has a high false alarm rate",
        {
            "answering": "The false alarm rate is {rate:rate} for “{group:group}”, against {overall:share} overall.",
            "deferring": "The false alarm rate is {rate:rate} for “{group:group}”, against {overall:share} overall. It "
            "leaves out deferred {rows}, which are {deferred:share} of that group.",
        },
        _LIMIT_THE_GAP,
    ),
    "group_error_rate": Wording(
        "A group has a high error rate",
        {
            "answering": "The {metric:metric:lower} is {rate:rate} for “{group:group}”, against {overall:share} "
            "overall.",
            "deferring": "The {metric:metric:lower} is {rate:rate} for “{group:group}”, against {overall:share} "
            "overall. It leaves out deferred {rows}, which are {deferred:share} of that group.",
        },
        _LIMIT_THE_GAP,
    ),
}
