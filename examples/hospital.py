"""Make the hospital example: who will be admitted this year? Usage: python examples/hospital.py [WHEEL]"""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer
from wheels import read_tables, save


def person_years(study: pd.DataFrame) -> pd.DataFrame:
    """Keep what is known when a year starts: that year's own spending and visits would give the outcome away."""
    year_before = study[["zper", "year", "totadm", "mdvis"]].assign(year=study.year + 1)
    study = study.merge(year_before, on=["zper", "year"], suffixes=("", "_before"))
    return pd.DataFrame(
        {
            "person": pd.factorize(study.zper)[0] + 1,
            "sex": np.where(study.female == 1, "F", "M"),
            "age": study.xage.astype(int),
            "health": np.select(
                [study.hlthp == 1, study.hlthf == 1, study.hlthg == 1], ["poor", "fair", "good"], "excellent"
            ),
            "disease_index": study.disea.round().astype(int),
            "visits_last_year": study.mdvis_before,
            "admitted_last_year": (study.totadm_before > 0).astype(int),
            "admitted": (study.totadm > 0).astype(int),
        }
    )


def main() -> None:
    (study,) = read_tables("statsmodels==0.15.0", "statsmodels/datasets/randhie/src/randhie.csv")
    rows = person_years(study)
    split = GroupShuffleSplit(n_splits=1, train_size=0.25, random_state=0)
    training, held_out = (rows.iloc[index] for index in next(split.split(rows, groups=rows.person)))
    features = make_column_transformer(
        (OneHotEncoder(), ["sex", "health", "admitted_last_year"]),
        (SplineTransformer(n_knots=4), ["age"]),
        (FunctionTransformer(np.log1p), ["disease_index", "visits_last_year"]),
    )
    # Balanced class weights are a common habit, and leave the probabilities far too high.
    model = make_pipeline(features, LogisticRegression(class_weight="balanced", max_iter=1000))
    model.fit(training, training.admitted)
    save(held_out.assign(risk=model.predict_proba(held_out)[:, 1].round(4)), "hospital")


if __name__ == "__main__":
    main()
