"""The wordings of findings about what the decisions did to the evidence."""

from decision_lib.text.findings.wording import Wording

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

WORDINGS = {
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
}
