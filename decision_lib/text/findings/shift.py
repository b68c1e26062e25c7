"""The wordings of findings about rows unlike those that the policy was fitted on."""

from decision_lib.text.findings.wording import Wording

_EXTEND = (
    {
        "as_usual": "Extend the model to such {rows}, or hand them to a person.",
        "overruled": "Extend the model to such {rows}.",
    },
    {"as_usual": "To hand them over, set “domain.action”."},
)

WORDINGS = {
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
}
