"""Change over waves and treatment effects: against mirt, a product grid and planted truths."""

import numpy as np
import pandas as pd
import pytest
import scipy

from benchmarks.populations import load, trial
from itemlens import core
from tests.reference import reference, table


def rows_of(r):
    return r.wide.join(r.person_covariates.astype(int)).reset_index(drop=True)


def test_two_waves_agree_with_mirt():
    entry, frame = reference("populations")["sai_waves"], table("psychtools_sai")
    items = [name.removesuffix(".1") for name in entry["items"][:5]]
    r = core.Responses.from_long(
        frame[~frame["id"].isin(entry["excluded_ids"])], wave="all", items=items
    )
    found, covariance = core.change(r, "graded", waves=[1, 2]), np.array(entry["covariance"])
    assert (found.n_persons, found.n_parameters) == (entry["n_persons"], entry["n_parameters"])
    assert found.log_likelihood == pytest.approx(entry["log_likelihood"], abs=0.1)
    assert list(found.waves["mean"]) == pytest.approx(entry["means"], abs=0.002)
    sd = found.waves["sd"].to_numpy()
    assert found.correlations.to_numpy() * sd * sd[:, None] == pytest.approx(covariance, abs=0.005)
    slopes = [row[0] for row in entry["parameters"]["values"][:5]]
    assert list(found.items["slope"][::3]) == pytest.approx(slopes, abs=0.01)


def test_three_waves_of_few_items_agree_with_a_product_grid():
    r = trial(0, 300, items=5, waves=3)
    found, nodes = core.change(r, "2pl", treat=None), np.linspace(-5, 7, 31)
    logits = np.outer(found.items["slope"], nodes) + found.items[["intercept"]].to_numpy()
    rows = rows_of(r)
    x = rows[list(r.items)].to_numpy()
    each = np.ones((300, 3, len(nodes)))
    each[rows["id"], rows["wave"] - 1] = np.exp(x @ logits - np.logaddexp(0, logits).sum(0))
    grid = np.stack(np.meshgrid(nodes, nodes, nodes, indexing="ij"), -1)
    sd = found.waves["sd"].to_numpy()
    normal = scipy.stats.multivariate_normal(
        found.waves["mean"], found.correlations * np.outer(sd, sd)
    )
    joint = np.einsum(
        "abc,pa,pb,pc->pabc", normal.pdf(grid) * 0.4**3, *each.swapaxes(0, 1)
    ).reshape(300, -1)
    assert found.log_likelihood == pytest.approx(np.log(joint.sum(1)).sum(), abs=0.05)

    posterior, gain = joint / joint.sum(1, keepdims=True), (grid[..., 2] - grid[..., 0]).ravel()
    assert posterior.mean(0) @ grid.reshape(-1, 3) == pytest.approx(found.waves["mean"], abs=0.003)
    own = found.changes[found.changes["wave"] == "3"]
    mean, square = (posterior[own["id"]] @ gain**k for k in (1, 2))
    assert list(own["change"]) == pytest.approx(mean, abs=0.02)
    assert list(own["se"]) == pytest.approx(np.sqrt(square - mean**2), abs=0.03)


def test_a_gain_and_an_effect_are_recovered_though_low_scorers_leave():
    found = core.change(trial(1, 6000, waves=3), "2pl")
    assert list(found.paths["mean"]) == pytest.approx([0, 0.5, 1, 0, 0.8, 1.3], abs=0.07)
    assert list(found.effects["estimate"]) == pytest.approx([0, 0.3, 0.3], abs=0.07)
    assert list(found.effects["adjusted"]) == [False, True, True]
    assert found.correlations.iloc[0, 1:].tolist() == pytest.approx([0.7, 0.49], abs=0.04)
    assert (found.dropout["gap"] < -0.6).all()
    assert found.dropout["n_left"].sum() == 6000 - found.waves["n"][2]
    # Those who stayed are well above everyone.
    assert found.scores.groupby("wave")["theta"].mean()["3"] > found.waves["mean"][2] + 0.2
    assert not found.drift["flagged"].any()
    assert not found.item_effects["stands_out"].any()


def test_items_that_drift_and_items_that_the_treatment_moves_are_told_apart():
    item = np.arange(1, 13)
    r = trial(2, 4000, effect=0, shifts=0.8 * np.isin(item, (2, 6)), drift=-0.7 * (item == 9))
    found = core.change(r, "2pl")
    assert list(found.drift["item"][found.drift["flagged"]]) == ["q9"]
    assert found.drift["shift"][8] == pytest.approx(-0.7, abs=0.2)
    items, spread = found.item_effects, found.item_spread.iloc[0]
    assert list(items["item"][items["stands_out"]]) == ["q2", "q6"]
    assert list(items["raw"][[1, 5]]) == pytest.approx([0.8, 0.8], abs=0.2)
    assert found.effects["low"][1] > 0
    assert (spread["typical"], spread["sd"]) == pytest.approx((0, 0.31), abs=0.08)
    assert items["estimate"].std() < items["raw"].std()


def test_clustered_errors_are_the_spread_of_the_estimates():
    tables = [trial(seed, 400, 6, waves=1, clusters=16) for seed in range(40)]
    found = pd.concat(core.treatment_effect(r, "rasch").effects for r in tables)
    assert found["estimate"].mean() == pytest.approx(0.3, abs=0.1)
    for kind in ("", "sum_"):
        assert found[f"{kind}se"].mean() == pytest.approx(found[f"{kind}estimate"].std(), 0.2)
    assert (
        core.treatment_effect(tables[0], "rasch", cluster=None).effects["se"][0]
        < 0.7 * found["se"].mean()
    )


def test_the_sum_scores_effect_is_the_regression_on_the_arm_and_the_first_wave():
    rows = rows_of(r := trial(3))
    sums = rows.assign(total=r.totals).pivot(index=["id", "treat"], columns="wave", values="total")
    sums = sums.dropna().reset_index()
    slope = np.linalg.lstsq(sums[["treat", 1]].assign(one=1), sums[2])[0][0]
    expected = slope / sums[2][sums["treat"] == 0].std()
    assert core.change(r, "rasch").effects["sum_estimate"][1] == pytest.approx(expected)


def test_the_control_arm_is_known_by_its_name():
    rows = rows_of(r := trial(4, waves=1))
    named = load(rows, treat=np.where(rows["treat"], "drug", "Placebo"))
    found = core.treatment_effect(named, "2pl")
    assert (found.control, found.treated) == ("Placebo", "drug")
    pd.testing.assert_frame_equal(found.effects, core.treatment_effect(r, "2pl").effects)
    assert core.treatment_effect(named, "2pl", control="drug").effects["estimate"][0] < 0


def test_eight_waves_and_waves_of_different_people_and_items():
    r = trial(5, 500, 6, 3, waves=9, gain=0.1, effect=0)
    with pytest.raises(core.Unsuitable, match="9 waves"):
        core.change(r, "graded")
    found = core.change(r, "graded", waves=range(1, 9), treat=None)
    assert found.converged
    assert (np.abs(found.waves["mean"] - np.arange(8) / 10) <= 3 * found.waves["mean_se"]).all()
    rows = rows_of(trial(5, 1500))
    rows.loc[rows["wave"] == 1, ["q1", "q2"]] = np.nan
    apart = core.change(load(rows, id=rows.index), "2pl")
    assert apart.converged
    assert np.isnan(apart.correlations.iloc[0, 1])
    assert (len(apart.changes), len(apart.drift), len(apart.item_effects)) == (0, 10, 12)
    assert not apart.effects["adjusted"].any()


def at_the_floor(rows):
    return rows.assign(**rows.filter(regex="^q").mul(rows["wave"] - 1, axis=0))


def renamed(rows):
    return pd.concat(
        [
            rows[rows["wave"] == 1],
            rows[rows["wave"] == 2].rename(columns=lambda c: c.replace("q", "p")),
        ]
    )


@pytest.mark.parametrize(
    ("edit", "keywords", "message"),
    [
        (renamed, {}, "No item of wave 1 is also given at wave 2"),
        (lambda rows: rows.assign(treat=rows["treat"] * (rows["wave"] - 1)), {}, "varies within"),
        (
            lambda rows: rows.assign(treat=[1 - rows["treat"].iloc[0], *rows["treat"][1:]]),
            {},
            "varies",
        ),
        (lambda rows: rows.assign(treat=1 * (rows["id"] < 4)), {}, "two arms of 10 people"),
        (lambda rows: rows.assign(treat=rows["id"] // 20), {}, "does not name arms"),
        (lambda rows: rows.assign(cluster_id=rows["treat"]), {}, "single cluster_id"),
        (lambda rows: rows[(rows["wave"] == 1) | (rows["id"] < 12)], {}, "10 people in each arm"),
        (lambda rows: rows[rows["wave"] == 1].drop(columns="wave"), {}, "needs a wave column"),
        (at_the_floor, {"treat": None}, "Everyone at wave 1 is at the same end"),
        (lambda rows: rows, {"waves": [1, 7]}, "no wave 7"),
        (lambda rows: rows, {"waves": [1]}, "two or more waves"),
        (lambda rows: rows, {"model": "ideal"}, "rises with the trait"),
    ],
)
def test_what_cannot_be_compared_says_why(edit, keywords, message):
    r = load(edit(rows_of(trial(6, 300, 6))).reset_index(drop=True))
    with pytest.raises(core.ItemLensError, match=message):
        core.change(r, **{"model": "2pl"} | keywords)
