"""From an up-to-date store to published results."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from studylens.ingest.features.styles.catalogue import FEATURE_NAMES
from studylens.ingest.memory import give_memory_back
from studylens.ingest.store import Store
from studylens.jobs.pipeline.as_of import own_times
from studylens.jobs.pipeline.cache import describe_all
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.pipeline.host import Host
from studylens.jobs.pipeline.steps import Frames, Step
from studylens.jobs.pipeline.steps.follow_up import FollowUp
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results
from studylens.plugin.results.publication import Publication
from studylens.plugin.results.tables import SITE_TABLES


def model_and_publish(
    host: Host,
    workspace: Workspace,
    now: int,
    targets: Sequence[Results],
    summary: Summary,
    progress: Callable[[str], None],
) -> None:
    settings, store = host.settings, workspace.store()
    zone = _zone(settings, store)
    if settings.as_of:
        now = int(datetime.combine(settings.as_of + timedelta(days=1), time(), zone).timestamp()) - 1
    times = dict.fromkeys(store.course_ids(), now) if host.is_live or settings.as_of else own_times(store, now)
    as_of = max(times.values(), default=now)
    earlier = {course: (own, _day_of(own, zone)) for course, own in times.items() if own < as_of}
    summary.as_of = datetime.fromtimestamp(as_of, zone)
    summary.has_earlier_courses = bool(earlier)

    with summary.timing("features"):
        give_memory_back()
        extracts, summary.failed = describe_all(store, workspace.cache_dir, times, settings, progress)
    if summary.failed and not extracts.courses:
        return
    replays = host.is_live and settings.as_of is not None
    day = _day_of(as_of, zone)
    run = Run(settings, workspace, store, as_of, day, extracts, progress, summary.notes, replays, earlier)
    site: Frames = {}
    if extracts.courses:
        summary.courses = extracts.frame("course")
        if not host.is_live and not settings.as_of:
            _note_graded_but_running(run, summary.courses)
        site = _model_and_publish_courses(run, targets, summary)
    elif not store.existing_courses():
        workspace.forget_training()
    for results in targets:
        results.publish_site(site, store.course_ids(), store.existing_courses())
        if settings.retention_days:
            results.expire(int(run.kept_from))


def _model_and_publish_courses(run: Run, targets: Sequence[Results], summary: Summary) -> Frames:
    """Returns the site's own rows."""
    with summary.timing("models"):
        # Loading the models' libraries takes time and memory, which reading the sources has a better use for.
        from studylens.jobs.pipeline.steps.risk.step import Risk
        from studylens.jobs.pipeline.steps.styles.step import Styles
        from studylens.jobs.pipeline.steps.suggest.step import Suggestions

    # These models are too small to gain from threads, which would make the last digits depend on their number.
    with threadpool_limits(1):
        steps: dict[str, Step] = {}
        with summary.timing("models"):
            give_memory_back()
            for part, step in (("styles", Styles), ("risk", Risk), ("suggestions", Suggestions)):
                steps[part] = step(run)
                give_memory_back()
            follow_up = FollowUp(run, shown=targets[-1])
        with summary.timing("publish"):
            _publish(_publications(run, [*steps.values(), follow_up]), targets, run.settings.threads)
            heads = run.extracts.frame("course")
            off = [part for part in steps if heads[f"{part}_off"].all()]
            site = [step.for_site() for part, step in steps.items() if part not in off]
    run.notes.extend(f"{part.capitalize()}: switched off in every course." for part in off)
    return {name: pd.concat(found) for name in SITE_TABLES if (found := [own[name] for own in site if name in own])}


def _publications(run: Run, steps: Sequence[Step]) -> Iterator[Publication]:
    for done, part in enumerate(run.extracts.parts):
        run.progress(f"Publishing: {done / len(run.extracts.parts):.0%}")
        heads = part.frame("course")
        frames: Frames = {
            "course": heads.assign(asof=run.as_of_in(heads["course"]), switchedoff=_switched_off),
            "learner": part.frame("learner").assign(features=_shown_features(part, run.settings)),
            "work": part.frame("work"),
        }
        for step in steps:
            frames |= step.for_courses(part, frames)
        courses = frames["course"]["course"]
        yield Publication(frames, dict(zip(courses, run.day_in(courses), strict=True)), run.replays)


def _publish(publications: Iterator[Publication], targets: Sequence[Results], threads: int) -> None:
    """The databases take one part while the next is worked out."""
    writing: list[Future[None]] = []
    with ThreadPoolExecutor(threads) as pool:
        for news in publications:
            for written in writing:
                written.result()
            writing = [pool.submit(results.publish_courses, news) for results in targets]
    for written in writing:
        written.result()


def _day_of(moment: int, zone: ZoneInfo) -> int:
    return int(datetime.combine(datetime.fromtimestamp(moment, zone).date(), time(), zone).timestamp())


def _zone(settings: Settings, store: Store) -> ZoneInfo:
    zones = set(store.arrow("courses")["timezone"].drop_null().to_pylist())
    return ZoneInfo(settings.timezone or (zones.pop() if len(zones) == 1 else "UTC"))


def _note_graded_but_running(run: Run, courses: pd.DataFrame) -> None:
    """Files end with their last event, so a course that ended about then cannot be told from one that goes on."""
    graded = run.store.frame("outcomes").dropna(subset="passed").groupby("course").size()
    size = courses.set_index("course")["active"]
    mostly_graded = graded.index[2 * graded > size.reindex(graded.index)]
    names = courses.loc[(courses["state"] == "running") & courses["course"].isin(mostly_graded), "name"].tolist()
    if names:
        which = names[0] + f" (and {len(names) - 1} more)" * (len(names) > 1)
        run.notes.append(
            f"{which} has final grades, but counts as running, since the log stops before any end is in sight."
            " If it is over, give --as-of a day after its end; with no end in course.toml, six weeks after."
        )


def _switched_off(heads: pd.DataFrame) -> list[list[str]]:
    flags = heads.filter(like="_off")
    return [[name.removesuffix("_off") for name in flags.columns[row]] for row in flags.to_numpy()]


def _shown_features(part: Extracts, settings: Settings) -> pd.api.extensions.ExtensionArray:
    # Counts that take in private messages feed the models, but no page may show them.
    shown = [name for name in FEATURE_NAMES if not (settings.private_messages and name.startswith("messages_"))]
    rows = part.arrow("features")
    rows, heads = rows.filter(rows["active"]), part.arrow("course")
    features = pa.StructArray.from_arrays([rows[name].to_numpy().round(3) for name in shown], shown)
    has_none = pc.is_in(part.arrow("learner")["course"], heads["course"].filter(heads["styles_off"])).to_numpy()
    return pd.arrays.ArrowExtensionArray(features.take(pa.array((~has_none).cumsum() - 1, mask=has_none)))
