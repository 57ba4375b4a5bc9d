"""MUDFOLD against R's mudfold, and against a plain twin that is itself held to R's values.

The package's values are of tables that may not ship. Every clone has those of tests/data/mudfold.R,
which reproduces them, on simulated tables.
"""

from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

from itemlens import core
from tests.core.test_classical_agreement import close, load
from tests.reference import reference

RUNS = {0.3: "search", 0.1: "search_lambda1_0.1", None: "given_order"}


def plain_mudfold(x, lambda1, order=None):
    """The fields of R's result for 0/1 columns, triple by triple from the definitions."""
    ones = {item: x[item].to_numpy() == 1 for item in x}

    @cache
    def errors(a, b, c):
        expected = len(x) * ones[a].mean() * (~ones[b]).mean() * ones[c].mean()
        return np.array([(ones[a] & ~ones[b] & ones[c]).sum(), expected])

    def triples(order, item=None):
        return [triple for triple in combinations(order, 3) if item in (None, *triple)]

    def summed(triples):
        return sum(errors(*triple) for triple in triples)

    def h(*triples):
        observed, expected = summed(triples)
        return 1 - observed / expected

    def extend(order):
        places = {}
        for item in x.columns.drop(order):
            longer = ([*order[:n], item, *order[n:]] for n in range(len(order) + 1))
            places[item] = [new for new in longer if all(h(t) > 0 for t in triples(new, item))]
        fewest = min(filter(None, map(len, places.values())), default=0)
        steps = [
            (h(*triples(o, i)), o) for i in places if len(places[i]) == fewest for o in places[i]
        ]
        return extend(max(steps)[1]) if steps and max(steps)[0] > lambda1 else order

    def iso(row):
        peak = row.index(max(row))
        sides = [row[: peak + 1], row[peak:][::-1]]
        return sum(max(a - b, 0) for side in sides for a, b in combinations(side, 2))

    best = ()
    if order is None:
        unique = [
            (a, b, c) for a, b, c in permutations(x, 3) if max(h((b, a, c)), h((a, c, b))) < 0
        ]
        best = max(unique, key=lambda triple: (h(triple), errors(*triple)[1]))
        order = extend(list(best))
    shares = [[np.nan if a == b else ones[a][ones[b]].mean() for b in order] for a in order]
    isos = [iso([share for share in row if share == share]) for row in shares]
    ranks = x[order].replace(0, np.nan).mul(np.arange(1, len(order) + 1)).mean(axis=1)
    observed, expected = np.array([summed(triples(order, item)) for item in order]).T
    return {
        "order": order,
        "best_triple": best,
        "excluded": x.columns.drop(order),
        "H_scale": h(*triples(order)),
        "ISO_scale": sum(isos),
        "ISO_items": isos,
        "CAM": shares,
        "H_items": 1 - observed / expected,
        "observed_errors_items": observed,
        "expected_errors_items": expected,
        "person_ids": ranks.index,
        "person_ranks": ranks,
        "mean_person_rank": ranks.mean(),
        "n_persons_unranked": ranks.isna().sum(),
    }


def check(responses, package, lambda1):
    """Against the fields of R's result; without `lambda1` its order was given."""
    order = package["order"]
    if lambda1:
        found = core.mudfold(responses, lambda1=lambda1)
        assert list(found.order) in (order, order[::-1])
        assert set(found.best_triple) == set(package["best_triple"])
        assert set(found.excluded) == set(package["excluded"])
        close(found.h, package["H_scale"])
    result = core.mudfold(responses, order)
    close([result.h, result.iso], [package["H_scale"], package["ISO_scale"]])
    close(result.items.iso, package["ISO_items"])
    close(result.adjacency, package["CAM"])
    if len(order) > 3:
        close(result.items.h, package["H_items"])
        close(result.items.observed_errors, package["observed_errors_items"])
        close(result.items.expected_errors, package["expected_errors_items"])
    positions = result.positions.set_index("id").position
    close(positions[package["person_ids"]], package["person_ranks"])
    close(positions.mean(), package["mean_person_rank"])
    assert positions.isna().sum() == package["n_persons_unranked"]


@pytest.mark.parametrize("lambda1", RUNS)
@pytest.mark.parametrize("name", ["andrich", "eurpar2", "loneliness", "plato7"])
def test_mudfold_and_its_twin_match_r(name, lambda1):
    responses, expected = load(f"{name}_mudfold", "binary" if name == "loneliness" else "all")
    package = expected["mudfold"][RUNS[lambda1]]
    check(responses, package, lambda1)
    twin = plain_mudfold(responses.wide.dropna(), lambda1, None if lambda1 else package["order"])
    assert twin["order"] in (package["order"], package["order"][::-1])
    for statistic in ("H_scale", "ISO_scale"):
        close(twin[statistic], package[statistic])


@pytest.mark.parametrize("lambda1", RUNS)
@pytest.mark.parametrize("name", ["sharp", "flat", "small", "with_noise", "pick_two", "rising"])
def test_simulated_tables_match_r(name, lambda1):
    expected = reference("mudfold")[name]
    wide = pd.DataFrame({item: map(int, text) for item, text in expected["responses"].items()})
    wide.index = [f"{n + 1}" for n in wide.index]
    check(core.Responses.from_wide(wide), expected[RUNS[lambda1]], lambda1)


@pytest.mark.parametrize(("persons", "seed"), [(600, 0), (150, 1), (60, 2)])
@pytest.mark.parametrize("lambda1", [0.3, 0.1])
def test_mudfold_matches_its_twin_on_simulated_tables(persons, seed, lambda1):
    r = core.Responses.from_long(core.simulate_unfolding(persons, seed=seed))
    twin = plain_mudfold(r.wide, lambda1)
    assert len(twin["order"]) > 4
    check(r, twin, lambda1)


def test_mudfold_recovers_the_simulated_order():
    r = core.Responses.from_long(core.simulate_unfolding(3000))
    order = list(core.mudfold(r, lambda1=0.1).order)
    steps = np.diff(r.item_covariates["itemcov_location"][order].astype(float))
    assert len(order) >= 8
    assert (steps > 0).all() or (steps < 0).all()


def test_an_unused_end_does_not_move_the_cut():
    binary = core.Responses.from_long(core.simulate_unfolding(300)).wide
    rated = 1 + 3 * binary + np.random.default_rng(0).integers(2, size=binary.shape)
    rated.iloc[:, 0] = rated.iloc[:, 0].replace({1: 3, 2: 3})
    order = list(binary)
    found, expected = (core.mudfold(core.Responses.from_wide(x), order) for x in (rated, binary))
    assert found.h == expected.h
