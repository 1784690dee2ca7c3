"""The Activities tab, `export activities` and `export work` count alike."""

from pathlib import Path

import studylens
from studylens.plugin.results.database import Results

SAMPLE = Path(__file__).parents[2] / "sample_logs"


def test_the_exports_and_the_published_letters_agree(tmp_path):
    workspace = studylens.run([SAMPLE / "biology-1", SAMPLE / "geography-1"], workspace=tmp_path / "w", train=False)
    activities, work, events = (workspace.table(name) for name in ("activities", "work", "events"))
    activities, whose = activities.set_index(["course", "object"]), ["course", "object"]
    done = work["state"].isin(["handed_in", "marked"]).groupby([work["course"], work["object"]]).sum()
    assert activities["handed_in"].dropna().to_dict() == done.to_dict() and done.sum() > 0
    assert (activities["mean_mark"] - work.groupby(whose)["mark"].mean()).abs().max() < 1e-3
    opened = activities["opened"].dropna()
    assert opened[opened > 0].to_dict() == events.groupby(whose)["learner"].nunique().to_dict()

    results = Results.workspace(tmp_path / "w" / "results.sqlite")
    summary = results.frame("summary")
    for table, column, letters, counts in (("work", "states", "hl", done), ("object", "opened", "1", opened)):
        for row in results.rows(table):
            theirs = summary.loc[summary["course"] == row["course"], column].str[row["slot"] - 1]
            assert theirs.isin(list(letters)).sum() == counts[row["course"], row["object"]]
