"""How good a warning was. `failed` is 1 for a student who did not pass, and a higher score is worse."""

import numpy as np
import pandas as pd

from studylens.models.risk.names import BANDS, WARNED_SHARE

SMALLEST_GROUP, _FEWEST_IN_A_RATE = 10, 5


def bands(probability: np.ndarray) -> np.ndarray:
    return np.array(list(BANDS))[np.searchsorted(list(BANDS.values()), probability, side="right") - 1]


def auc(failed: np.ndarray, score: np.ndarray) -> float:
    from sklearn.metrics import roc_auc_score  # a night with no trained model loads no scikit-learn

    return float(roc_auc_score(failed, score)) if len(np.unique(failed)) == 2 else np.nan


def placements(failed: np.ndarray, score: np.ndarray, by: np.ndarray) -> np.ndarray:
    """The share of classmates with the other outcome that each student is rightly ordered against (DeLong 1988).

    Their mean is the AUC within classes. It is NaN in a class where all fared the same.
    """
    scores = pd.Series(score)
    everyone, alike = scores.groupby(by), scores.groupby([by, failed])
    others = everyone.transform("size") - alike.transform("size")
    below = ((everyone.rank() - alike.rank()) / others.where(others > 0)).to_numpy()
    return np.where(failed == 1, below, 1 - below)


def reliability(failed: np.ndarray, probability: np.ndarray, bins: int = 10) -> pd.DataFrame:
    """Mean probability, share who failed and count, in bins of equal width."""
    rows = pd.DataFrame({"predicted": probability, "observed": failed})
    groups = rows.groupby(np.minimum((probability * bins).astype(int), bins - 1))
    return groups.mean().assign(students=groups.size())


def calibration_error(failed: np.ndarray, probability: np.ndarray) -> float:
    table = reliability(failed, probability)
    return float(np.average((table["predicted"] - table["observed"]).abs(), weights=table["students"]))


def top_fifth(score: np.ndarray, by: np.ndarray) -> np.ndarray:
    """How far each student is in the worst fifth of their class: 0, 1, or a share where the line runs through a tie."""
    groups = pd.Series(score).groupby(by)
    ahead, through = groups.rank(method="min", ascending=False) - 1, groups.rank(method="max", ascending=False)
    return ((WARNED_SHARE * groups.transform("size") - ahead) / (through - ahead)).clip(0, 1).to_numpy()


def warning_scores(failed: np.ndarray, score: np.ndarray, by: np.ndarray, calibrated: bool) -> dict[str, float]:
    placed = placements(failed, score, by)
    scores = {
        "auc": auc(failed, score),
        "auc_within_class": pd.Series(placed).mean(),
        "caught_in_top_fifth": pd.Series(top_fifth(score, by)[failed == 1]).mean(),
    }
    if calibrated:
        scores |= {
            "ece": calibration_error(failed, score),
            "mean_probability": np.mean(score),
            "failed_share": np.mean(failed),
            "brier": np.mean((score - failed) ** 2),
            "accuracy": np.mean((score >= 0.5) == failed),
        }
    return {name: float(value) for name, value in scores.items()}


def course_gains(failed: np.ndarray, score: np.ndarray, rival: np.ndarray, by: np.ndarray) -> pd.Series:
    """For each class: its AUC by `score`, less that by a `rival`."""
    return pd.Series(placements(failed, score, by) - placements(failed, rival, by)).groupby(by).mean().dropna()


def error_rates(rows: pd.DataFrame, group: pd.Series) -> pd.DataFrame:
    """For each group of students, from their `failed`, `warned`, `score` and `probability`: how the warning erred.

    A figure that rests on very few students would tell on them, and is left out.
    """
    rates = {}
    for name, part in rows.groupby(group):
        passed, failed = (part["warned"][part["failed"] == outcome] for outcome in (0, 1))
        if len(part) >= SMALLEST_GROUP:
            has_both = min(len(passed), len(failed)) >= _FEWEST_IN_A_RATE
            rates[name] = {
                "students": len(part),
                "failed": part["failed"].mean() if has_both else np.nan,
                "predicted": part["probability"].mean(),
                "false_positive_rate": passed.mean() if len(passed) >= _FEWEST_IN_A_RATE else np.nan,
                "false_negative_rate": 1 - failed.mean() if len(failed) >= _FEWEST_IN_A_RATE else np.nan,
                "auc": auc(part["failed"].to_numpy(), part["score"].to_numpy()) if has_both else np.nan,
            }
    return pd.DataFrame(list(rates.values()), index=list(rates))
