"""The wordings of findings about the rule, its costs and its limits."""

from decision_lib.text.findings.wording import Wording

_ADOPT = "Adopt it with “approve --proposal”."
SERVICE_LEVEL_MISSED = (
    "The promised service level of {promised:share} was not kept: the need was met in {delivered:rate_and_interval} "
    "of {rows}."
)

WORDINGS = {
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
}
