"""The wordings of findings about the rows themselves."""

from decision_lib.text.findings.wording import Wording

_SEPARATE = (
    "Judge on rows that nothing was fitted on.",
    "Separate the two sources with “where”, or give one table.",
)

WORDINGS = {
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
}
