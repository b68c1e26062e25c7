"""The wordings of findings about who pays."""

from decision_lib.text.findings.wording import Wording

_LIMIT_THE_GAP = (
    "Decide whether to accept that, or to limit it. Groups of different risk differ even under a sound model."
)

WORDINGS = {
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
