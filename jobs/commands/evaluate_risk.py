"""`studylens evaluate risk`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from studylens.jobs.commands.options import SeedOption, TimezoneOption, WorkspaceOption
from studylens.jobs.evaluate.output import Format, FormatOption, ReportOption, print_evaluations

_PAPER = ["accuracy", "auc", *(f"{m}_{side}" for side in ("pass", "fail") for m in ("precision", "recall", "f1"))]
_TABLES = (
    ("auc_within_class", ["auc", "auc_within_class", "worst_course_gain", "caught_in_top_fifth"]),
    ("mean_probability", ["mean_probability", "failed_share", "ece", "brier"]),
    ("f1_fail", _PAPER),
    ("coverage", ["coverage", "width", "mae"]),
    ("false_positive_rate", ["failed", "predicted", "false_positive_rate", "false_negative_rate", "group_auc"]),
)
"""Each printed table: a metric that only its models have, and its columns."""


def command(
    paths: Annotated[
        list[Path] | None, Argument(help="OULAD, logs with grades, or plain tables. Default: the workspace")
    ] = None,
    train: Annotated[list[str] | None, Option(metavar="GLOB", help="Courses to train on. Default: the rest")] = None,
    test: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Courses to test on. Default: the rest, or the latest third")
    ] = None,
    day: Annotated[
        list[int] | None,
        Option(metavar="N", min=0, max=3650, help="Day of the course, from 0; repeatable. Default: 13, 27, 55, 130"),
    ] = None,
    grade_column: Annotated[str | None, Option(metavar="COL", help="The column with the final grade")] = None,
    pass_mark: Annotated[float | None, Option(help="Lowest passing grade. Default: half the scale")] = None,
    ignore: Annotated[str, Option(metavar="COL,...", help="Columns of a plain table to leave out")] = "",
    year: Annotated[int | None, Option(help="Year in which a log without years begins")] = None,
    groups: Annotated[
        Path | None, Option(metavar="FILE", help="Learners' groups, to compare error rates; they are never inputs")
    ] = None,
    refit_starter: Annotated[
        Path | None, Option(metavar="FILE", help="Only fit the starter ranking, and write its weights here")
    ] = None,
    quick: Annotated[bool | None, Option("--quick", help="Train on fewer rows")] = None,
    timezone: TimezoneOption = None,
    workspace: WorkspaceOption = None,
    seed: SeedOption = None,
    format: FormatOption = Format.TABLE,
    report: ReportOption = Path("risk-report.html"),
) -> None:
    """Compare the risk models on students that they have not seen, and write an HTML report."""
    from threadpoolctl import threadpool_limits

    from studylens.jobs.commands.progress import shown_progress
    from studylens.jobs.evaluate.risk.evaluation import Request, evaluate
    from studylens.jobs.settings import load_settings

    settings = load_settings(
        workspace=workspace,
        seed=seed,
        quick=quick,
        grade_column=grade_column,
        pass_mark=pass_mark,
        year=year,
        timezone=timezone,
    )
    request = Request(paths or [], _split(train), _split(test), day or [], _split([ignore]), refit_starter, groups)
    with shown_progress() as progress, threadpool_limits(1):
        findings = evaluate(request, settings, progress)
    rows = findings.rows
    print(*findings.sentences, sep="\n", file=sys.stderr if format == Format.CSV else sys.stdout)
    if format == Format.CSV:
        print_evaluations(rows, format)
    else:
        for mark, metrics in _TABLES:
            if len(models := rows.loc[rows["metric"] == mark, ["target", "model"]]):
                print()
                print_evaluations(rows.merge(models), format, metrics)
    if report and len(rows):
        findings.report.write(report)
        print(f"The report is in {report}", file=sys.stderr)


def _split(lists: list[str] | None) -> list[str]:
    return [name.strip() for listed in lists or () for name in listed.split(",") if name.strip()]
