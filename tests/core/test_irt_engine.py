"""The engine's kernels against slow, obvious twins, and its invariances."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from itemlens.core import IRT_MODELS
from itemlens.core.irt import design as design_module
from itemlens.core.irt import quadrature as quadrature_module
from itemlens.core.irt.covariance import covariance
from itemlens.core.irt.marginal import MarginalModel
from itemlens.core.irt.quadrature import Quadrature
from scipy.special import logsumexp

from benchmarks.simulate import OPTION_MODELS, probabilities, simulate, true_parameters
from itemlens import core
from tests.reference import ROOT


def ragged(model, persons=200, items=6, seed=0):
    """A table with missing cells, and a first item that has fewer categories."""
    frame = simulate(model, persons, items, categories=4, seed=seed, density=0.85)
    first = frame["item"] == "i1"
    if model in OPTION_MODELS:
        frame.loc[first & (frame["text"] != "D"), "text"] = "A"
    else:
        frame.loc[first, "resp"] = frame.loc[first, "resp"].clip(upper=1)
    return frame.astype({"id": int, "item": str})


def fit_of(frame, model, **options):
    return core.fit(core.Responses.from_long(frame), model, **options)


def naive_log_likelihoods(design, log_p, grid):
    joint = np.tile(grid.log_weights, (design.n_persons, 1))
    for person, item, category in zip(design.person, design.item, design.category, strict=True):
        joint[person] += log_p[item, category]
    return logsumexp(joint, 1)


@pytest.mark.parametrize("storage", ["small", "dense", "sparse", "packed"])
@pytest.mark.parametrize("model", IRT_MODELS)
def test_the_e_step_gives_the_naive_likelihood_and_gradient(model, storage, monkeypatch):
    fit = fit_of(ragged(model, 60), model, priors="weak", points=21)
    monkeypatch.setattr(design_module, "_PEOPLE_PER_BLOCK", 25)
    monkeypatch.setattr(design_module, "_SPARSE_BELOW", 2 * (storage == "sparse"))
    monkeypatch.setattr(design_module, "_PACKED_ABOVE", 1e9 * (storage != "packed"))
    monkeypatch.setattr(quadrature_module, "_WORTH_SAVING", 1e9 * (storage == "small"))
    fitted, weights = fit._estimate, np.random.default_rng(1).uniform(0, 2, fit.n_persons)
    design, params = replace(fit.design, weights=weights), 0.9 * fitted.params
    quadrature = Quadrature(fitted.blocks, design, design.unseen & False, 21)

    def naive(params):
        log_p = fitted.blocks.log_probabilities(params, fit.sd * quadrature.grid(1).nodes)
        return weights @ naive_log_likelihoods(design, log_p, quadrature.grid(1))

    found = quadrature.expect(params, fitted.population)
    assert found.log_likelihood == pytest.approx(naive(params))
    nudge = 1e-6 * np.random.default_rng(0).normal(size=params.shape) * fitted.parameters.free
    change = (naive(params + nudge) - naive(params - nudge)) / 2
    assert np.vdot(found.gradient_and_information()[0], nudge) == pytest.approx(change, rel=1e-5)


@pytest.mark.parametrize("model", IRT_MODELS)
def test_the_m_step_has_the_information_of_each_categorys_derivatives(model):
    fitted = fit_of(ragged(model, 60), model, priors="weak", points=21)._estimate
    [block], params, theta = fitted.blocks.blocks, fitted.params, fitted.theta
    p = np.exp(fitted.log_probabilities())
    counts = np.random.default_rng(0).uniform(0, 9, p.shape) * block.present[..., None]
    by = block.curves.derivatives(params, block.present, theta, p)
    m_step = partial(block.curves.gradient_and_information, params, block.present, theta, p)
    np.testing.assert_allclose(m_step(counts)[0], np.einsum("jakq,jkq->ja", by, counts), atol=1e-8)
    # A nested logit conditions on the number wrong, so the two agree at the expected counts.
    expected = p * counts.sum(1, keepdims=True)
    naive = np.einsum("jakq,jbkq,jkq->jab", by, by, expected)
    np.testing.assert_allclose(m_step(expected)[1], naive, atol=1e-8)


@pytest.mark.parametrize("model", ["rsm", "graded", "nested3pl", "ggum"])
def test_standard_errors_invert_the_marginal_likelihoods_curvature(model):
    fit = fit_of(ragged(model, 300, 5), model, priors="weak")
    fitted = fit._estimate
    quadrature = Quadrature(fitted.blocks, fit.design, fitted.unseen, fit.points)
    marginal = MarginalModel(fitted.parameters, fitted.population, quadrature)
    own = fitted.parameters.index
    index = np.append(own, fit.n_parameters - 1 if fit.traits.common_slope else -1)

    def gradient(values):
        by_value = marginal.m_step(values, marginal.e_step(values)[1]).gradient
        return np.bincount(index[index >= 0], by_value[index >= 0])

    at = marginal.pack(fitted.params, fitted.population)
    nudges = [1e-5 * (index == k) for k in range(fit.n_parameters)]
    inverse = np.linalg.inv([(gradient(at - h) - gradient(at + h)) / 2e-5 for h in nudges])
    blocks, sd_se = covariance(fitted, fit.design, None)
    ours = np.append(blocks.diagonal(0, 1, 2), sd_se**2)
    np.testing.assert_allclose(ours[index >= 0], inverse.diagonal()[index[index >= 0]], rtol=1e-3)


@pytest.mark.parametrize("model", IRT_MODELS)
@settings(max_examples=3)
@given(seed=st.integers(0, 10_000))
def test_the_objective_never_falls_and_labels_change_nothing(model, seed):
    frame = ragged(model, seed=seed)
    fit = fit_of(frame, model, priors="weak")
    assert np.diff(fit.trace).min(initial=0) > -1e-8

    other = frame.sample(frac=1, random_state=seed)
    other = other.assign(id=-other["id"], item=7 - other["item"].str[1:].astype(int))
    other["resp"] = 3 * other["resp"] + 1
    if model in OPTION_MODELS:
        other["text"] = other["text"].map(dict(zip("ABCD", "yzwx", strict=True))).astype(str)
    if model == "rsm":  # its rule for short items tells 0/1 from other pairs of scores
        other["resp"] = frame["resp"] ** 2
    again = fit_of(other, model, priors="weak")
    assert again.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-3)
    theta = again.scores.set_index("id")["theta"][-fit.scores["id"]]
    np.testing.assert_allclose(theta, fit.scores["theta"], atol=1e-3)


@pytest.mark.parametrize("model", IRT_MODELS)
def test_parameters_are_recovered_and_intervals_cover(model):
    z_scores, theta = [], np.linspace(-2, 2, 9)
    for seed in range(6):
        truth = true_parameters(model, 12, categories=3, seed=seed)
        fit = fit_of(simulate(model, 1500, 12, categories=3, seed=seed), model)
        expected = probabilities(model, truth, theta).transpose(1, 2, 0)
        expected = np.roll(expected, 1, 1) if model in OPTION_MODELS else expected
        ways = (1, -1) if model in ("ideal", "ggum") else (1,)
        assert min(np.abs(fit.probabilities(w * theta) - expected).mean() for w in ways) < 0.03

        rows = fit.standard_errors().items
        rows = rows[rows["key"]] if "key" in rows else rows.drop_duplicates("item")
        name, value = "slope", truth["a"]
        if model in ("rasch", "pcm", "rsm"):
            name, value = "intercept", truth["d"] if model == "rasch" else truth["thresholds"][:, 0]
        ours = rows[name].abs() if model == "ideal" else rows[name]
        z_scores.extend((ours - value) / rows[f"{name}_se"])
    # 72 intervals: a true 95% misses more than 9 about once in 400 seeds.
    assert np.sum(np.abs(z_scores) > 1.96) <= 9
    assert 0.7 < np.sqrt(np.mean(np.square(z_scores))) < 1.3


def test_half_reversed_tables_reach_the_same_maximum():
    for seed in range(10):
        frame = simulate("2pl", 400, 10, seed=seed)
        turned = core.Responses.from_long(frame, reverse=[f"i{j}" for j in range(1, 6)])
        expected = fit_of(frame, "2pl").log_likelihood
        assert core.fit(turned, "2pl").log_likelihood == pytest.approx(expected, abs=1e-4)


def test_a_long_sharp_test_gets_a_finer_grid():
    r = core.Responses.from_long(simulate("gpcm", 500, 120))
    fit, finest = core.fit(r, "gpcm"), core.fit(r, "gpcm", points=401)
    assert fit.points > 61
    assert fit.log_likelihood == pytest.approx(finest.log_likelihood, abs=0.01)


@pytest.mark.parametrize("model", ["nested", "ideal"])
def test_starting_from_a_subsample_of_the_people_reaches_the_same_maximum(model, monkeypatch):
    frame = ragged(model, 4000, 8)
    whole = fit_of(frame, model)
    monkeypatch.setattr(design_module, "_SUBSAMPLE_CELLS", 1)
    assert whole.design.subsample().n_persons < 1000
    assert fit_of(frame, model).log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-4)


@pytest.mark.parametrize("model", ["rasch", "3pl", "rsm", "graded", "nested", "ideal"])
def test_fitting_the_response_patterns_is_fitting_the_people(model, monkeypatch):
    frame = ragged(model, persons=1500, items=4)
    fit = fit_of(frame, model, priors="weak")
    patterns = fit.design.patterns()
    answer = "text" if fit.traits.reads_options else "resp"
    rows = fit.responses.long.pivot(index="id", columns="item", values=answer)
    assert patterns.n_persons == len(rows.drop_duplicates()) < len(rows)
    np.testing.assert_array_equal(patterns.weighted_totals, fit.design.totals)
    monkeypatch.setattr(type(patterns), "patterns", lambda design: design)
    plain = fit_of(frame, model, priors="weak")
    assert fit.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-3)
    np.testing.assert_allclose(fit.scores["theta"], plain.scores["theta"], atol=1e-3)


def test_nothing_outside_the_engine_reads_its_internals():
    public = "coding|design|em|factors.structure|fit|fitting|prediction|registry|starts"
    public += "|suitability|summary"
    public += "|calibration|calibration_file|dual_scaling|formats|groups"
    internal = re.compile(rf"\birt(\.(?!({public})\b)\w+| import)|\._(estimate|coding)\b")
    layers = ("core", "data", "views", "pages", "commands")
    files = [f for layer in layers for f in (ROOT / layer).rglob("*.py") if "irt" not in f.parts]
    assert len(files) > 100
    assert [file for file in files if internal.search(file.read_text("utf-8"))] == []
