import numpy as np

from studylens.jobs.evaluate.risk.terms import finished_terms
from studylens.jobs.evaluate.scratch import ingested
from studylens.jobs.settings import Settings
from studylens.models.risk.metrics import auc
from studylens.models.risk.starter import ACTIVE_DAYS, shipped_weights, starter_scores

SITES = {"dublin": {"year": 2018, "pass_mark": 40}, "lorraine": {"pass_mark": 10}}


def test_the_starter_is_no_worse_than_active_days_on_other_sites(test_data):
    gains = []
    for name, options in SITES.items():
        with ingested([test_data / "moodle-exports" / name], Settings(**options)) as store:
            (run,) = finished_terms(store, store.last_event, range(120), None, lambda _: None)
        rows = run.snapshots
        rows = rows.assign(starter=starter_scores(rows, shipped_weights()), plain=starter_scores(rows, ACTIVE_DAYS))
        days = [int(share * rows["day"].max()) for share in (0.25, 0.5, 0.75, 1)]
        classes = [rows[rows["day"] == day].dropna(subset="failed") for day in days]
        gains.append([auc(c["failed"], c["starter"]) - auc(c["failed"], c["plain"]) for c in classes])
    assert (np.mean(gains, axis=0) >= 0).all()
