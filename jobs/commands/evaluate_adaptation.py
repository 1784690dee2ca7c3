"""`studylens evaluate adaptation`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from studylens.jobs.commands.options import SeedOption
from studylens.jobs.evaluate.output import Format, FormatOption, ReportOption, print_evaluations


def command(
    repeats: Annotated[int, Option(min=2, max=1000, help="Simulated learners in each experiment")] = 20,
    seed: SeedOption = None,
    format: FormatOption = Format.TABLE,
    report: ReportOption = Path("adaptation-report.html"),
) -> None:
    """Compare ways of adapting to a simulated learner, and write an HTML report with the paths."""
    import pandas as pd

    from studylens.jobs.commands.progress import shown_progress
    from studylens.jobs.evaluate.adaptation import MATERIAL_METRICS, METRICS, adaptation_report
    from studylens.jobs.settings import load_settings
    from studylens.models.adaptation import measures
    from studylens.models.materials.experiment import run_experiment

    seed = load_settings(seed=seed).seed
    with shown_progress() as progress:
        trials = measures.run_all(repeats, seed, progress)
        selectors, materials = measures.evaluations(trials), run_experiment(repeats, seed)
        summary = [*measures.gaps_closed(selectors), *map(str, measures.findings(trials))]
        if format == Format.CSV:
            print_evaluations(pd.concat([selectors, materials]), format)
        else:
            print_evaluations(selectors, format, METRICS)
            print()
            print_evaluations(materials, format, MATERIAL_METRICS)
            print()
    print("These learners are simulated.", *summary, sep="\n", file=sys.stderr if format == Format.CSV else sys.stdout)
    if report:
        adaptation_report(trials, selectors, materials, summary).write(report)
        print(f"The report is in {report}", file=sys.stderr)
