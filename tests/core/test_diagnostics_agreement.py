"""The diagnostics against R, on real tables."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itemlens import core
from tests.reference import reference, view

ORDERED = ("graded", "gpcm", "pcm", "rsm")
FITS = [
    (name, view_name, model)
    for name, view_name, models in [
        ("4thgrade_math_sirt", "all", ("rasch", "2pl")),
        ("loneliness_mudfold", "keyed", ORDERED),
        ("lsat7_mirt", "all", ("rasch", "2pl", "3pl")),
        ("mcmi_mokken", "all", ("2pl",)),
        ("psychtools_ability", "all", ("rasch", "2pl", "3pl")),
        ("psychtools_bfi", "agreeableness", ORDERED),
        ("psychtools_sai", "wave1_keyed", ("graded", "pcm")),
        ("sat12_mirt_nom", "scored", ("rasch", "2pl")),
        ("verbagg_lme4", "all", ORDERED),
        ("vocabulary_iq_nom", "scored", ("2pl",)),
    ]
    for model in models
]
MIRT_VARIANCE_FLOOR = 1e-5**0.5


@cache
def fitted(name, view_name, model):
    return core.fit(view(name, view_name), model, points=61, priors="none")


@cache
def both(name, view_name, model):
    stored = reference(name)["views"][view_name]
    result = core.item_fit(fitted(name, view_name, model))
    return result, result.items.set_index("item").loc[stored["items"]], stored["irt"][model]


@pytest.mark.parametrize("case", FITS)
def test_infit_and_outfit_match_mirt_where_it_leaves_the_variance_alone(case):
    _, ours, theirs = both(*case)
    fit = fitted(*case)
    p = fit.probabilities(np.array([fit.scores["theta"].min(), fit.scores["theta"].max()]))
    score = np.arange(p.shape[1])
    smallest = pd.Series((score**2 @ p - (score @ p) ** 2).min(1), fit.responses.items)
    plain = (smallest[ours.index] > MIRT_VARIANCE_FLOOR).to_numpy()
    assert plain.sum() >= 4
    for name in ("infit", "outfit"):
        assert_allclose(ours[name][plain], np.array(theirs["infit_outfit"][name])[plain], atol=1e-3)
    # With missing cells, mirt's variance of outfit mixes up the items' numbers of responses.
    for name in ("infit", "outfit") if fit.design.density == 1 else ("infit",):
        z = np.array(theirs["infit_outfit"][f"z_{name}"])
        assert_allclose(ours[f"{name}_z"][plain], z[plain], atol=0.02)


@pytest.mark.parametrize("case", FITS)
def test_q3_matches_mirt(case):
    result, theirs = core.local_dependence(fitted(*case)), both(*case)[2]["q3"]
    q3 = result.pairs["q3"]
    ours = [result.mean, q3.min(), q3.max()]
    assert_allclose(ours, [theirs["mean"], theirs["min"], theirs["max"]], atol=1e-4)
    assert (q3.abs() > 0.2).sum() == theirs["n_abs_above_0.2"]
    assert {*result.pairs.iloc[0][["item_a", "item_b"]]} == {*theirs["largest"][0]["pair"]}


@pytest.mark.parametrize("case", FITS)
def test_s_x2_matches_mirt_unless_thin_cells_are_merged_differently(case):
    result, ours, theirs = both(*case)
    theirs = theirs["s_x2"]
    left_out = sum(step.count for step in result.ledger if step.what == "People left out of S-X²")
    assert result.observed.fit.n_persons - left_out == theirs["n"]
    same = np.isclose(ours["s_x2"], theirs["statistic"], rtol=1e-3, atol=0.01)
    if case[0] in ("loneliness_mudfold", "lsat7_mirt", "psychtools_ability", "psychtools_bfi"):
        assert same.all()
    assert same.mean() > 0.25
    # mirt also takes off a degree of freedom for each parameter that all items share.
    shared = {"rasch": 1, "pcm": 1, "rsm": None}.get(case[2], 0)
    if shared is not None:
        assert (ours["df"] - theirs["df"])[same].mode().tolist() == [shared]
    if shared == 0:
        assert ((ours["p"] < 0.01) == (np.array(theirs["p"]) < 0.01)).all()


@pytest.mark.parametrize(("view_name", "model"), [("binary", "2pl"), ("all", "graded")])
def test_person_fit_information_and_the_score_table_match_mirt(view_name, model):
    fit, theirs = fitted("verbagg_lme4", view_name, model), reference("diagnostics")[model]
    lz = core.person_fit(fit).persons.set_index("id")["lz"]
    assert_allclose(lz[theirs["ids"]], theirs["zh"], atol=1e-3)
    test = core.information_curves(fit).test
    at = np.interp([-2, 0, 2], test["theta"], test["information"])
    assert_allclose(at, theirs["information"], atol=1e-3)
    table = core.score_table(fit).scores
    for name in ("theta", "se", "expected"):
        assert_allclose(table[name], theirs[name], atol=1e-3)


def test_rmsd_matches_tam():
    ours = both("verbagg_lme4", "binary", "2pl")[1]["rmsd"]
    assert_allclose(ours, pd.Series(reference("diagnostics")["rmsd"])[ours.index], atol=1e-4)


def test_mantel_haenszel_matches_r():
    ours = core.dif(
        fitted("verbagg_lme4", "binary", "2pl"), "cov_gender", purify=False
    ).items.set_index("item")
    theirs = pd.DataFrame(reference("diagnostics")["mantel_haenszel"]).T.loc[ours.index]
    for name in ("chi_square", "p", "odds_ratio"):
        assert_allclose(ours[name], theirs[name], atol=1e-7)
    assert_allclose(ours["delta_low"], -2.35 * np.log(theirs["high"]), atol=1e-7)
    assert_allclose(ours["delta_high"], -2.35 * np.log(theirs["low"]), atol=1e-7)
