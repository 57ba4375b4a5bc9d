"""Three simulations of what reliability does and does not mean."""

from ... import core
from ..charts import simulations as charts
from ..view import Tab, View
from ..wording import simulations as wording
from ..wording.simulations import COLUMNS


def draw(view: View) -> None:
    tabs = {
        "coins": Tab("Coin test", _coins),
        "recipe": Tab("X = T + E", _recipe),
        "attenuation": Tab("Attenuation", _attenuation),
    }
    view.tabs(tabs)


def _coins(view: View) -> None:
    view.note(wording.INTRODUCTIONS["coins"])
    with view.grid(4, 140):
        spread = view.slider("Spread of the coins", 0.0, 0.5, "spread", 0.0, step=0.01)
        persons = view.slider("People", 20, 2000, "people", 200, step=10)
        items = view.slider("Items", 2, 100, "tosses", 20)
        seed = _pick_seed(view)
    result = view.compute(core.simulate_coins, persons, items, spread, seed=seed)
    view.lead(wording.coins(result))
    view.chart(charts.coin_chart, result, alt="Alpha of each simulated test")
    view.table(result.tests, "coin_tests")
    view.method(wording.METHODS["coins"])


def _recipe(view: View) -> None:
    view.note(wording.INTRODUCTIONS["recipe"])
    with view.grid(4, 140):
        true = view.slider("True-score variance", 1, 50, "true", 10)
        error = view.slider("Error variance", 1, 50, "error", 3)
        persons = view.slider("People", 100, 5000, "takers", 500, step=100)
        seed = _pick_seed(view)
    run = view.compute(core.simulate_recipe, true, error, persons, seed=seed)
    grid = view.compute(core.recipe_grid, persons, seed=seed, doing="Running the grid")
    view.lead(wording.recipe(run))
    view.chart(charts.recipe_chart, grid, run, alt="KR-20 against the reliability built in")
    view.table(view.remember(wording.runs, grid, run), "recipe_runs", COLUMNS, digits=2)
    view.method(wording.METHODS["recipe"])


def _attenuation(view: View) -> None:
    view.note(wording.INTRODUCTIONS["attenuation"])
    with view.grid(5, 140):
        error = view.slider("Error SD", 0, 60, "noise", 15)
        measures = view.slider("Measures", 2, 30, "measures", 5)
        slope = view.slider("Slope on the covariate", 0, 40, "slope", 7)
        persons = view.slider("People", 50, 2000, "subjects", 250, step=50)
        seed = _pick_seed(view)
    result = view.compute(core.simulate_attenuation, persons, error, measures, slope, seed)
    view.lead(wording.attenuation(result))
    with view.grid(3, 220):
        for score in result.correlations.index:
            view.chart(charts.attenuation_chart, result, score, alt=f"Covariate against {score}")
    view.chart(charts.averaging_chart, result, alt="The correlation as more measures are averaged")
    view.table(result.by_count, "attenuation", COLUMNS)
    view.method(wording.METHODS["attenuation"])


def _pick_seed(view: View) -> int:
    return view.number("Seed", 0, 1_000_000, "sim_seed", 0)
