from itertools import product

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp
from sklearn.utils.estimator_checks import check_estimator

from studylens.models.network import Network
from studylens.models.styles.dbn import DBNClassifier
from studylens.models.styles.mlp import MultiTargetMLP
from studylens.models.styles.rbm import RBM
from studylens.models.styles.scaling import RangeScaler
from support.style_sites import noisy_examples

SMALL = [
    DBNClassifier(widths=(16,), pretrain_steps=30, mixed_rows=400),
    MultiTargetMLP(hidden=(16, 8), learning_rates=(0.01, 0.05), mixed_rows=400),
]


@pytest.fixture(autouse=True)
def small_teacher(monkeypatch):
    monkeypatch.setattr("studylens.models.styles.classifier._TEACHERS_TREES", 10)


@pytest.mark.parametrize("model", SMALL, ids=["dbn", "mlp"])
def test_scikit_learn_accepts_it(model):
    assert sum(check["status"] == "passed" for check in check_estimator(model, on_skip=None)) > 50


@pytest.mark.parametrize("model", SMALL, ids=["dbn", "mlp"])
def test_learns_every_target_despite_gaps(model):
    examples, test = noisy_examples(400), noisy_examples(400, seed=1)
    X, Y = examples.X.copy(), examples.Y.copy()
    X[::7, 3], X[:, 5], Y[::2, 1], Y[300:] = np.nan, np.nan, np.nan, np.nan
    probabilities = model.fit(X, Y).predict_proba(test.X)
    assert (((probabilities > 0.5) == test.Y).mean(axis=0) > 0.78).all()
    # Neither the masked labels nor balanced training may shift the odds.
    assert probabilities.mean(axis=0) == pytest.approx(np.nanmean(Y, axis=0), abs=0.07)
    assert model.predict_type([[3, -3, 0, 0, 0, 0], [-3, 3, 0, 0, 0, 0]]).tolist() == ["10", "01"]


def test_contrastive_divergence_points_along_the_exact_gradient():
    rng = np.random.default_rng(0)
    data = np.array([[1.0, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 0]])
    rbm, states = RBM(data, 2, rng), np.array(list(product([0.0, 1.0], repeat=3)))
    rbm.weights = rng.normal(0, 0.5, (3, 2))

    def log_likelihood(parameters):
        weights, visible, hidden = parameters[:6].reshape(3, 2), parameters[6:9], parameters[9:]
        seen, possible = (V @ visible + np.logaddexp(0, V @ weights + hidden).sum(axis=1) for V in (data, states))
        return seen.mean() - logsumexp(possible)

    exact = approx_fprime(np.r_[rbm.weights.ravel(), rbm.visible_bias, rbm.hidden_bias], log_likelihood)
    estimate = np.concatenate([part.ravel() for part in rbm.contrastive_divergence(np.tile(data, (2000, 1)), k=10)])
    assert np.abs(exact).max() > 0.1
    # It is not equal, since visible units are reconstructed as probabilities and not sampled.
    assert np.linalg.norm(estimate - exact) < 0.25 * np.linalg.norm(exact)


def test_an_rbm_learns_to_reconstruct_its_patterns():
    rng = np.random.default_rng(0)
    data = rng.integers(2, size=(4, 12)).astype(float)[rng.integers(4, size=200)]
    rbm = RBM(data, 6, rng)
    before = rbm.reconstruction_error(data)
    rbm.train(data, k=2, steps=200, learning_rate=0.1, momentum=0.9)
    assert rbm.reconstruction_error(data) < before / 10


def test_unlabelled_rows_are_pretrained_on_and_the_whole_stack_is_fine_tuned(monkeypatch):
    examples, machines = noisy_examples(200), []
    examples.Y[60:] = np.nan
    train = RBM.train
    monkeypatch.setattr(RBM, "train", lambda rbm, V, **how: (machines.append((rbm, len(V))), train(rbm, V, **how)))
    model = DBNClassifier(widths=(8,), pretrain_steps=50, mixed_rows=0).fit(examples.X, examples.Y)
    assert [rows for _, rows in machines] == [200, 200]
    for (rbm, _), (weights, _) in zip(machines, model.network_.layers(), strict=False):
        assert not np.allclose(weights, rbm.weights, atol=0.01)


def test_hidden_layers_grow_until_validation_stops_improving(monkeypatch):
    losses = {4: 0.6, 8: 0.5, 16: 0.5, 32: 0.1}
    monkeypatch.setattr(Network, "train", lambda network, *_, **__: [losses[network.sizes[1]]])
    examples = noisy_examples(30)
    model = DBNClassifier(widths=tuple(losses), pretrain_steps=0).fit(examples.X, examples.Y)
    assert (model.network_.sizes[1:], list(model.validation_losses_)) == ([8, 4, 2], [4, 8, 16])


def test_validation_holds_out_whole_learners(monkeypatch):
    sides = []

    def train(network, data, rng, *, validation, learning_rate, **_):
        sides.append([set(X[:, 0]) for X in (data[0], validation[0])])
        return [abs(learning_rate - 0.05)]

    monkeypatch.setattr(Network, "train", train)
    who = np.arange(20).repeat(3)
    model = MultiTargetMLP(pieces=1, mixed_rows=0).fit(who[:, None], who % 2, groups=who)
    assert (len(sides), model.learning_rate_) == (4, 0.05)
    assert [len(sides[0][0]), len(sides[0][1]), sides[0][0] & sides[0][1]] == [16, 4, set()]


def test_scaling_clips_outliers_keeps_rare_behaviour_and_reads_unknown_as_typical():
    X = np.column_stack([[*range(200), 1e9], [0] * 200 + [4]]).astype(float)
    scaled = RangeScaler().fit(X).transform(np.array([[np.nan, 2], [1e12, 0], [-5, 9]]))
    assert scaled.tolist() == [[0.5, 0.5], [1, 0], [0, 1]]
