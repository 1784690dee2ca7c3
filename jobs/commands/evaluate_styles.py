"""`studylens evaluate styles`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Option

from studylens.ingest.errors import InputError
from studylens.jobs.commands.options import SeedOption, WorkspaceOption
from studylens.jobs.evaluate.output import Format, FormatOption, ReportOption, print_evaluations
from studylens.models.names import EVALUATION_COLUMNS

if TYPE_CHECKING:
    from studylens.jobs.evaluate.report import Report

FEWEST_LEARNERS, FEWEST_PER_POLE = 20, 3
SMALL_CLASS = 50
RESAMPLES = 500


def command(
    table: Annotated[Path | None, Argument(help="Features and labels, a row each. Default: the workspace")] = None,
    labels: Annotated[str, Option(metavar="COL,...", help="Columns of two values, or of scores around 0")] = "",
    learner: Annotated[
        str | None, Option(metavar="COL", help="Says whose a row is. Default: learner, student or user")
    ] = None,
    ignore: Annotated[str, Option(metavar="COL,...", help="Columns of numbers that are no features")] = "",
    folds: Annotated[int | None, Option(min=2, help="Default: 10, or leave-one-out under 50 learners")] = None,
    seeds: Annotated[int, Option(min=2, max=100, help="How many seeds the DBN's spread is measured over")] = 5,
    quick: Annotated[bool | None, Option("--quick", help="Smaller searches, and 4 folds")] = None,
    workspace: WorkspaceOption = None,
    seed: SeedOption = None,
    format: FormatOption = Format.TABLE,
    report: ReportOption = Path("styles-report.html"),
) -> None:
    """Check the rules, compare the style models on learners that they have not seen, and write an HTML report."""
    import pandas as pd
    from threadpoolctl import threadpool_limits

    from studylens.jobs.commands.progress import shown_progress
    from studylens.jobs.evaluate.styles.report import checks_report, metrics_of, styles_report, worded
    from studylens.jobs.evaluate.styles.sources import from_table, from_workspace
    from studylens.jobs.settings import load_settings
    from studylens.models.styles import metrics
    from studylens.models.styles.candidates import FULL, QUICK
    from studylens.models.styles.checks import CHECKS
    from studylens.models.styles.contest import run_contest, shows_skill
    from studylens.models.styles.names import BEST
    from studylens.models.styles.stability import spread_over_seeds

    if table is None and (labels or learner or ignore):
        raise InputError("--labels, --learner and --ignore name a table's columns, so name the table too")
    settings = load_settings(workspace=workspace, seed=seed, quick=quick)
    with shown_progress() as progress, threadpool_limits(1):
        source = (
            from_table(table, _names(labels), learner, _names(ignore)) if table else from_workspace(settings, progress)
        )
        lacking = source.examples.shortages(FEWEST_LEARNERS, FEWEST_PER_POLE)
        summary = [
            f"{target} needs {lack['need']} labelled learners{' on its rarer pole' * (lack['of'] == 'rarerpole')}, "
            f"and has {lack['have']}."
            for target, lack in lacking.items()
        ]
        examples = source.examples.only([target for target in source.examples.targets if target not in lacking])
        if not examples.targets:
            if table:
                raise InputError(f"{table}: {summary[0]}")
            summary = ["There are too few questionnaires to compare models.", *summary]
            if not source.checks:
                summary.append("No student has a score from behaviour, so there is nothing to check the rules on.")
            print(*summary, sep="\n", file=_words(format))
            rows = pd.DataFrame([*source.checks, *source.reliability], columns=metrics.COLUMNS).assign(task="styles")
            if len(rows) or format == Format.CSV:
                print_evaluations(rows, format)
            _write(checks_report(source, rows, summary), report)
            return
        people, effort = examples.count_learners(examples.has_label), QUICK if settings.quick else FULL
        usual = QUICK.folds if settings.quick else people if people < SMALL_CLASS else 10
        effort = replace(effort, folds=min(folds or usual, people))
        predictions, _ = run_contest(examples, effort, settings.seed, progress)
        spread = list(spread_over_seeds(examples, min(effort.folds, 10), settings.seed, seeds, progress))
        scores = [*metrics.contest_rows(examples, predictions, RESAMPLES), *spread, *source.reliability, *source.checks]
        serves = dict(zip(examples.targets, shows_skill(predictions[BEST], examples.labelled), strict=True))
    rows, tested = (
        pd.DataFrame(scores, columns=metrics.COLUMNS).assign(task="styles")[EVALUATION_COLUMNS],
        examples.labelled,
    )
    method = "Leave-one-out" if effort.folds == people else f"{effort.folds}-fold"
    summary = [
        f"{method} cross-validation by learner on {len(source.features)} features: {people:,} learners, "
        f"{len(tested.X):,} labelled rows and {len(examples.X) - len(tested.X):,} unlabelled.",
        "What clearly beats the majority: "
        + "; ".join(f"{target}, {'the blend' if serves[target] else 'no trained model'}" for target in tested.targets)
        + ".",
        *summary,
    ]
    print(*summary, sep="\n", file=_words(format))
    if format == Format.CSV:
        print_evaluations(rows, format)
    else:
        for shown in (
            ["accuracy", "kappa", "f1", "auc"],
            ["mean_accuracy", "type_accuracy", "seeds_mean", "seeds_sd"],
            ["imbalance_ratio", "alpha"],
            *([list(CHECKS)] if source.checks else []),
        ):
            print()
            print_evaluations(rows, format, shown)
        print(f"\nThe blend ({BEST}):\n{metrics_of(worded(rows), BEST).to_string()}\n")
    if report:
        _write(styles_report(source, tested, predictions, rows, summary, settings.seed), report)


def _write(report: "Report", path: Path | None) -> None:
    if path:
        report.write(path)
        print(f"The report is in {path}", file=sys.stderr)


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]


def _words(format: Format) -> TextIO:
    """Where sentences go, so that CSV stays CSV."""
    return sys.stderr if format == Format.CSV else sys.stdout
