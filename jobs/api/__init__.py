"""StudyLens from Python: `run` does what `studylens run` does, and `open_workspace` opens what it left.

The estimators are in `studylens.models.styles`, `.risk`, `.materials` and `.adaptation`.
"""

# Every command imports this module, so the libraries are loaded only by the functions that need them.
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studylens.ingest.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["InputError", "Workspace", "open_workspace", "run"]

_Path = str | PathLike[str]


@dataclass(frozen=True)
class Workspace:
    """The results of the last run in a folder."""

    path: Path

    def table(self, name: str, *, pseudonyms: bool = False) -> "pd.DataFrame":
        """The table that `studylens export NAME` prints, with `--pseudonyms` if asked. Ids are text."""
        from studylens.jobs.export.tables import whole_table
        from studylens.jobs.workspace import folder

        return whole_table(folder.Workspace.open(self.path), name, pseudonyms)


def open_workspace(path: _Path) -> Workspace:
    """Raises InputError if no run has made a workspace there. One from an earlier release is migrated."""
    from studylens.jobs.workspace import folder

    return Workspace(folder.Workspace.open(Path(path).absolute()).path)


def run(paths: _Path | Iterable[_Path] = (), workspace: _Path | None = None, **settings: Any) -> Workspace:
    """Read files, or the database that the setting `moodle` names, train the models, and publish the results.

    `settings` are those of `studylens.toml`, which they override. Unusable input or settings raise InputError.
    """
    from studylens.jobs.pipeline import run as pipeline
    from studylens.jobs.settings import load_settings

    loaded = load_settings(workspace=workspace, **settings)
    summary = pipeline.run(loaded, [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)])
    if summary.status == "failed":
        raise RuntimeError(summary.message)
    if summary.message:
        warnings.warn(summary.message, stacklevel=2)
    return open_workspace(loaded.workspace)
