"""The wordings of findings about the model's predictions."""

from decision_lib.text.findings.wording import Wording

WORDINGS = {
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
}
