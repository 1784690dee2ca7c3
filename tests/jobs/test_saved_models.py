from fractions import Fraction

import numpy as np
import pytest
import skops.io

from studylens.jobs.workspace.saved_models import ModelFiles, Saved
from studylens.models.network import Network


@pytest.fixture
def model_files(tmp_path):
    return ModelFiles(tmp_path / "models")


@pytest.fixture
def saved():
    return Saved(Network([2, 3, 1], np.random.default_rng(0)), ["a", "b"], 40, {"auc": 0.8}, {"digest": "x"})


def test_a_model_comes_back_with_its_description(model_files, saved):
    model_files.save("m", saved)
    loaded = model_files.load("m", ["a", "b"])
    assert (loaded.model.probabilities(np.eye(2)) == saved.model.probabilities(np.eye(2))).all()
    assert vars(loaded) | {"model": None} == vars(saved) | {"model": None}
    assert list(model_files.folder.iterdir()) == [model_files.path("m")]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:60] + bytes(40) + b[100:]])
def test_a_damaged_file_reads_as_missing(model_files, saved, damage):
    model_files.save("m", saved)
    model_files.path("m").write_bytes(damage(model_files.path("m").read_bytes()))
    assert model_files.load("m") is None


def test_an_outdated_file_reads_as_missing(model_files, saved):
    model_files.save("m", saved)
    assert model_files.load("m", ["a", "c"]) is None
    saved.libraries["scikit-learn"] = "0.1"
    model_files.save("m", saved)
    assert model_files.load("m") is None


def test_an_unlisted_type_is_neither_saved_nor_loaded(model_files, saved):
    model_files.save("m", saved)
    saved.model = Fraction
    with pytest.raises(TypeError, match="Fraction"):
        model_files.save("m", saved)
    assert isinstance(model_files.load("m").model, Network)
    skops.io.dump(vars(saved), model_files.path("m"))
    assert model_files.load("m") is None
