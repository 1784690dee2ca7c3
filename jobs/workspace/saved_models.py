"""Saved models. A file is never a pickle, and one that cannot be used reads as missing, which leads to retraining."""

import logging
import tempfile
import time
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED

TRUSTED_TYPES = (
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "studylens.models.network.Network",
    "studylens.models.risk.bp.BPNetwork",
    "studylens.models.risk.grade.GradeInterval",
    "studylens.models.risk.model.Calibration",
    "studylens.models.risk.model.Ranking",
    "studylens.models.risk.predictor.RiskPredictor",
    "studylens.models.risk.scaling.ByProgress",
    "studylens.models.risk.scaling.Standardise",
    "studylens.models.styles.blend.Blend",
    "studylens.models.styles.dbn.DBNClassifier",
    "studylens.models.styles.detector.Detector",
    "studylens.models.styles.mlp.MultiTargetMLP",
    "studylens.models.styles.per_dimension.PerDimension",
    "studylens.models.styles.scaling.RangeScaler",
)
"""What a model file may hold, beside the containers, arrays and scikit-learn estimators that skops trusts itself."""

log = logging.getLogger(__name__)


def _libraries() -> dict[str, str]:
    return {name: version(name) for name in ("studylens", "scikit-learn")}


@dataclass
class Saved:
    model: Any
    """An estimator, or lists and dicts of them; no frames."""
    features: list[str]
    rows: int
    """How many rows it was trained on."""
    scores: Any = None
    details: dict[str, Any] = field(default_factory=dict)
    """Whatever else its step needs, such as a digest of the training data."""
    trained: int = field(default_factory=lambda: int(time.time()))
    libraries: dict[str, str] = field(default_factory=_libraries)


class ModelFiles:
    """One file per name in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.skops"

    def save(self, name: str, saved: Saved) -> None:
        """Replace the file in one step, so that a crash leaves the old model."""
        import skops.io

        content = skops.io.dumps(vars(saved), compression=ZIP_DEFLATED, compresslevel=1)
        # Otherwise the model would be trained anew every night, and nobody would know why.
        if strays := set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED_TYPES):
            raise TypeError(f"model {name} holds types that are not in TRUSTED_TYPES: {', '.join(sorted(strays))}")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            draft = Path(scratch, name)
            draft.touch(mode=0o600)
            draft.write_bytes(content)
            draft.replace(self.path(name))

    def load(self, name: str, features: list[str] | None = None) -> Saved | None:
        """None if the file is absent, damaged, from other library versions, or made for other `features`."""
        path = self.path(name)
        if not path.exists():
            return None
        import skops.io

        try:
            saved = Saved(**skops.io.load(path, trusted=list(TRUSTED_TYPES)))
        except Exception as error:  # damage can surface as nearly any error of zipfile, json, NumPy or skops
            log.info("%s cannot be read: %s", path, error)
            return None
        if saved.libraries != _libraries() or (features is not None and saved.features != features):
            log.info("%s is out of date", path)
            return None
        return saved

    def remove(self, name: str) -> None:
        self.path(name).unlink(missing_ok=True)
