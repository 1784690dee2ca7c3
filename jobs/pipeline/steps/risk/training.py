"""Keeping the site's model, and its replay of finished terms, up to date."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from studylens.ingest.store import write_atomically
from studylens.ingest.tables import DAY
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.steps.risk.joining import Snapshots, training_terms
from studylens.jobs.pipeline.steps.risk.replay import COLUMNS, replay
from studylens.jobs.workspace.risk_archive import Archive, Entry
from studylens.jobs.workspace.saved_models import ModelFiles, Saved
from studylens.models.risk.inputs import INPUTS
from studylens.models.risk.names import NEEDS, NEEDS_TO_CHECK
from studylens.models.risk.starter import shipped_weights

if TYPE_CHECKING:
    from studylens.models.risk.predictor import RiskPredictor

_NAME = "risk"


@dataclass(frozen=True)
class SiteModel:
    saved: Saved | None = None
    lacks: dict[str, Any] | None = None
    """What there is too little of, to train on or else to check probabilities on."""
    replay: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))

    @property
    def model(self) -> "RiskPredictor | None":
        """One that did no better than guessing has nothing to add to the shipped model."""
        return self.saved.model if self.saved and self.saved.model.verdict_ != "noskill" else None


def shortfall(rows: pd.DataFrame, needs: dict[str, int] = NEEDS) -> dict[str, Any] | None:
    """The first thing that there is too little of."""
    failed = rows.drop_duplicates(["term", "seat"])["failed"].dropna()
    have = {"finished_enrolments": len(failed), "failures": int(failed.sum()), "passes": int((failed == 0).sum())}
    return next(({"have": have[of], "need": need, "of": of} for of, need in needs.items() if have[of] < need), None)


def site_model(run: Run, snapshots: Snapshots) -> SiteModel:
    """The saved model if it was trained on what there is now; else a new one."""
    settings, archive, model_files = (
        run.settings,
        Archive(run.workspace.training_dir),
        ModelFiles(run.workspace.models_dir),
    )
    entries, record_file = _usable_terms(run, snapshots, archive), model_files.folder / "risk.json"
    recipe = [sorted(entry.digest for entry in entries), settings.seed, settings.quick, shipped_weights()]
    digest = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
    saved = model_files.load(_NAME, INPUTS)
    with suppress(OSError, ValueError, KeyError):
        record = json.loads(record_file.read_bytes())
        is_whole = record["model"] == (saved and saved.details["digest"])
        if is_whole and (record["digest"] == digest if settings.train else record["through"] <= run.as_of):
            return SiteModel(
                saved if record["model"] else None, record["lacks"], pd.DataFrame(record["replay"], columns=COLUMNS)
            )
    if not settings.train:
        return SiteModel()
    training, without, saved = archive.read(entries), {}, None
    if not shortfall(training):
        from studylens.models.risk.predictor import RiskPredictor  # scikit-learn takes most of a second to load

        model = RiskPredictor(quick=settings.quick, random_state=settings.seed)
        without = model.fit_and_hold_out(training, run.progress)
        saved = Saved(model, INPUTS, len(training), model.scores_, {"digest": digest})
        model_files.save(_NAME, saved)
    run.progress("Replaying finished courses")
    site = SiteModel(saved, shortfall(training, NEEDS_TO_CHECK), replay(archive, entries, without))
    if saved or settings.as_of is None:  # a look at the past must not take the present's model away
        if not saved:
            model_files.remove(_NAME)
        through = min(max((entry.finished for entry in entries), default=0), run.as_of)
        record = {"digest": digest, "model": saved and digest, "through": through, "lacks": site.lacks}
        write_atomically(record_file, json.dumps(record | {"replay": site.replay.to_numpy().tolist()}).encode())
    return site


def _usable_terms(run: Run, snapshots: Snapshots, archive: Archive) -> list[Entry]:
    """Bring the archive up to date, and list what had finished by now."""
    courses, existing = run.extracts.frame("course").set_index("course"), set(run.store.existing_courses())
    in_scope = set(run.store.course_ids()).difference(courses.index[courses["risk_off"]])
    archive.remove([entry for entry in archive.entries if entry.course not in existing or entry.end < run.kept_from])
    for present in run.extracts.frame("risk_term").query("withheld > 0").itertuples():
        # Nothing tells which rows are those of someone who has objected since, so the term is taken afresh.
        held = archive.overlapping(present.course, present.start)
        archive.remove([entry for entry in held if entry.withheld < present.withheld])
    for entry, part in training_terms(snapshots, run.extracts):
        if entry.end >= run.kept_from:
            archive.keep(entry, part)
    # Marks also go when a class is unenrolled, but those are not coming back.
    awaited = courses["awaited"] & (2 * courses["active"] > courses["students"])
    over, resumed, partial = [], [], []
    for present in run.extracts.frame("risk_term").itertuples():
        held = archive.overlapping(present.course, present.start)
        if not courses["whole_log"][present.course]:  # rows from before its log was cut stand, and no later ones
            partial += [entry for entry in held if entry.first_event > entry.start + 7 * DAY]
        if pd.notna(present.end) and not awaited[present.course]:
            over += [entry for entry in held if entry.end <= run.as_of]
        else:
            # Its end was put off, its class came back, or marks are to come. One whose log is gone only seems so.
            resumed += [entry for entry in held if present.first_event <= entry.first_event + DAY]
    ended, left_out = set(over), {*resumed, *partial}
    usable = [
        entry for entry in archive.entries if (entry.finished <= run.as_of or entry in ended) and entry not in left_out
    ]
    if run.settings.as_of is None:
        archive.remove(resumed)
    return [entry for entry in usable if entry.course in in_scope]
