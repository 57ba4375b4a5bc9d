"""The answer of one table's comparison: what to use, how sure that is, and what it is worth."""

from bisect import bisect_left
from collections.abc import Sequence
from math import isnan
from statistics import median

from ... import core
from ...core import RUNGS
from ...core.errors import listed
from ..text import capital, count, percent
from ..theme import MODEL_NAMES
from .predictors import MEANINGS, imv, measure, name, needs_key, outcomes, size, step


def headline(result: core.Comparison, unkeyed: bool = False) -> tuple[str, str]:
    """The answer and its qualifications. In an `unkeyed` table, items run against the rest."""
    verdict, predicting = result.verdict, outcomes(result.pairs["outcome"])
    simplest = verdict.simplest
    meaning = f"{MODEL_NAMES[simplest]}: {MEANINGS[simplest]}."
    options = _option_contrasts(result) if "wrong" in predicting else None
    if not verdict.settled:
        answer, notes = _unsettled(result)
    elif simplest == "means":
        answer = "No model predicts usefully better than the item means, which ignore the person."
        notes = []
    elif unkeyed and needs_key(*result.models) and not (options or RUNGS[simplest].several_traits):
        answer = (
            f"Apply the key before you choose a model. As recorded, {name(simplest)} "
            f"{_why(result)}, but that may change."
        )
        notes = [meaning, _margin(result, unkeyed)]
    elif options and not RUNGS[simplest].several_traits:
        answer = f"Use {name(simplest)}."
        notes = [f"{capital(name(simplest))} ({MEANINGS[simplest]}) {_why(result)}."]
    else:
        answer = f"Use {name(simplest)}: it {_why(result)}."
        answer += " In practice the sum score does nearly as well." * _sum_suffices(result)
        notes = [meaning, _margin(result, unkeyed)]
    if RUNGS[simplest].several_traits:
        answer = f"One score is not enough for these items. {answer}"
        notes.append(_traits(result, unkeyed))
    elif options:
        worth, figures = _worth(result, options, unkeyed)
        answer, notes = f"{worth} {answer}", [figures, *notes, _right_or_wrong(result)]
    notes += [
        _shape(result) * bool(verdict.settled),
        _unusable(result, unkeyed),
        _times(result, unkeyed),
        _groups(result),
        unconverged(result),
        scope(result),
    ]
    return answer, " ".join(filter(None, notes))


def _why(result: core.Comparison) -> str:
    best, simplest = result.verdict[:2]
    if best == simplest:
        return f"predicts {outcomes(result.pairs['outcome'])[result.outcome]} best"
    if RUNGS[best].usable:
        return f"is simpler than the best ({name(best)}), and as good"
    return "predicts as well as any model that you can score people with"


def _unsettled(result: core.Comparison) -> tuple[str, list[str]]:
    """The interval is wide: it holds both no gain and one worth having."""
    verdict, people = result.verdict, count(round(result.people), "person")
    pair = verdict.simplest, verdict.rival
    row = core.gain(result, result.outcome, pair)
    doubt = f"{name(pair[0])} cannot be told from {name(pair[1])}"
    if row["high"] < 0:
        doubt = f"{name(pair[1])} predicts worse than {name(pair[0])}, but may only lack data"
    answer = f"Too few people to say which model is best: with {people}, {doubt}."
    notes = [
        f"The {measure(result.outcome)} of {step(*pair)} may be anywhere from {imv(row['low'])} to "
        f"{imv(row['high'])}."
    ]
    if not isnan(verdict.people_needed):
        notes.append(f"It would take roughly {verdict.people_needed:,.0f} people to tell.")
    if result.people_differ:
        notes.append("The people themselves do clearly differ.")
    elif verdict.simplest == "means":
        notes.append("This does not show that the people are alike.")
    if verdict.simplest != "means":
        notes.append(f"Meanwhile no model clearly beats {name(verdict.simplest)}.")
    return answer, notes


def _sum_suffices(result: core.Comparison) -> bool:
    """Whether the verdict's gain over the sum score is surely too small to matter."""
    pair = "sumscore", result.verdict.simplest
    if pair[0] not in result.models or pair[0] == pair[1]:
        return False
    return bool(core.gain(result, result.outcome, pair)["high"] < core.WORTHWHILE_GAIN)


def _sized(gain: float, baseline: str, unkeyed: bool) -> str:
    """A gain and how much it matters, unless a missing key may be all that it shows."""
    if unkeyed and needs_key(baseline):
        return f"{imv(gain)}, which includes the cost of the missing key"
    return f"{imv(gain)}, which is {size(gain)}"


def _margin(result: core.Comparison, unkeyed: bool) -> str:
    chosen, simplest = core.contrasts(result.models), result.verdict.simplest
    if simplest not in chosen.challengers or RUNGS[simplest].several_traits:
        return ""
    gain = core.gain(result, result.outcome, (chosen.baseline, simplest))["imv"]
    sized = _sized(gain, chosen.baseline, unkeyed)
    return f"Its {measure(result.outcome)} over {name(chosen.baseline)} is {sized}."


def _traits(result: core.Comparison, unkeyed: bool) -> str:
    """What several scores gain over the best single one, and how much simpler ways keep."""
    fit = result.log_likelihood[result.log_likelihood["outcome"] == result.outcome]
    ranked, simplest = fit.sort_values("log_likelihood")["model"], result.verdict.simplest
    if not (single := [model for model in ranked if not RUNGS[model].several_traits]):
        return ""
    several = [model for model in result.models if RUNGS[model].several_traits]
    gains = core.gains(result.pairs, result.outcome, [(single[-1], model) for model in several])
    by_model = gains.set_index("model")["imv"]
    whole = by_model[simplest]
    shares = [
        f"{percent(gain / whole)} with {name(str(model))}"
        for model, gain in by_model.items()
        if RUNGS[str(model)].rank < RUNGS[simplest].rank and 0 < gain < whole
    ]
    sentence = (
        f"Its {measure(result.outcome)} over the best model with one score ({name(single[-1])}) is "
        f"{_sized(whole, single[-1], unkeyed)}."
    )
    return sentence + f" Of that, you keep {listed(shares)}." * bool(shares)


def _shape(result: core.Comparison) -> str:
    """Whether a non-normal ability accounts for what the verdict gains over a simpler model."""
    simplest = RUNGS[result.verdict.simplest]
    for rung in (RUNGS[model] for model in result.models):
        if rung.flexible and rung.rank < simplest.rank:
            row = core.gain(result, result.outcome, (rung.name, simplest.name))
            if not row["low"] > 0:
                return (
                    f"{capital(rung.phrase)} cannot be told from {simplest.phrase}, whose edge "
                    f"over {rung.base.phrase} may only show that θ is not normal."
                )
    return ""


def _unusable(result: core.Comparison, unkeyed: bool) -> str:
    best, simplest = result.verdict[:2]
    if RUNGS[best].usable or best == simplest:
        return ""
    row = core.gain(result, result.outcome, (simplest, best))
    if not row["low"] > 0:
        return ""
    return (
        f"{capital(name(best))} gains a further {_sized(row['imv'], simplest, unkeyed)}, "
        "but is there only as a check and gives no scores."
    )


def _times(result: core.Comparison, unkeyed: bool) -> str:
    """Whether a person's other times help, beyond their other responses."""
    timed = next((RUNGS[model] for model in result.models if RUNGS[model].timed), None)
    if timed is None or timed.base.name not in result.models:
        return ""
    outcome = "score" if "score" in outcomes(result.pairs["outcome"]) else result.outcome
    row = core.gain(result, outcome, (timed.base.name, timed.name))
    gain = f"added to {name(timed.base.name)}, they gain"
    if row["low"] > 0:
        sized = _sized(row["imv"], timed.base.name, unkeyed)
        return f"A person's other response times help: {gain} {sized}."
    return f"A person's other response times do not clearly help: {gain} {imv(row['imv'])}."


def _groups(result: core.Comparison) -> str:
    """Whether each group's own item parameters predict better than shared ones."""
    rungs = [RUNGS[model] for model in result.models if RUNGS[model].groups_differ]
    for rung in rungs:
        if rung.groups_differ == "in items" and f"{rung.base.name}:groups" in result.models:
            row = core.gain(result, result.outcome, (f"{rung.base.name}:groups", rung.name))
            own = f"Item parameters for each group of {result.group_by}"
            if row["low"] > 0:
                gain = f"{imv(row['imv'])}, which is {size(row['imv'])}"
                return f"{own} predict better than shared ones: they gain {gain}."
            return f"{own} do not clearly beat shared ones: they gain {imv(row['imv'])}."
    return f"The groups are those of {result.group_by}." * bool(rungs)


def _option_contrasts(result: core.Comparison) -> core.Contrasts | None:
    """The option model that the verdict names, or else the usual one, against the model that
    differs only in ignoring options: what guessing gains is not the worth of a wrong answer."""
    single = [model for model in result.models if not RUNGS[model].several_traits]
    chosen, named = core.contrasts(single if single[1:] else result.models), result.verdict.simplest
    rung = RUNGS[named].base
    if rung.name in chosen.challengers and rung.reads_options and not result.preset:
        if not rung.guessing:
            return chosen.featuring(rung.name)
        if "3pl" in result.models:
            return core.contrasts(single, "3pl").featuring(rung.name)
    return chosen if RUNGS[chosen.featured].reads_options else None


def _right_or_wrong(result: core.Comparison) -> str:
    enough = result.verdicts.set_index("outcome").loc["score"]
    if not enough["settled"] or enough["simplest"] == result.verdict.simplest:
        return ""
    return f"If only right or wrong matters, use {name(enough['simplest'])}."


def _worth(result: core.Comparison, chosen: core.Contrasts, unkeyed: bool) -> tuple[str, str]:
    """What a wrong answer is worth, in words and in figures."""
    pair = (chosen.baseline, chosen.featured)
    score, wrong = (core.gain(result, outcome, pair) for outcome in ("score", "wrong"))
    yardstick = core.gain(result, "score", chosen.yardstick) if chosen.yardstick else None
    if score["high"] < 0:
        first = "Wrong answers make predictions of right or wrong worse"
    elif not score["low"] > 0:
        first = "What wrong answers add to predicting right or wrong cannot be told from nothing"
    elif yardstick is not None and yardstick["low"] > 0 and not unkeyed:  # which inflates it
        share = score["imv"] / yardstick["imv"]
        first = (
            f"Wrong answers add {'a little' if share < 0.5 else 'a good deal'} to predicting right "
            f"or wrong ({percent(share)} of what the 2PL gains over Rasch)"
        )
    else:
        first = "Wrong answers help predict right or wrong"
    helps = "clearly help" if wrong["low"] > 0 else "do not clearly help"
    joint = "and" if (score["low"] > 0) == (wrong["low"] > 0) else "but"
    figures = (
        f"The IMV of {name(pair[1])} over {name(pair[0])} is {imv(score['imv'])} for right or "
        f"wrong and {imv(wrong['imv'])} for which wrong answer, where {core.WORTHWHILE_GAIN} is "
        "worth having."
    )
    return f"{first}, {joint} they {helps} predict which wrong answer comes next.", figures


def among_sweeps(result: core.Comparison, pair: tuple[str, str], swept: Sequence[float]) -> str:
    """Where one pair's gain stands among its sorted gains on other tables."""
    gain = core.gain(result, result.outcome, pair)["imv"]
    return (
        f"Your finished sweeps ran {step(*pair)} on {count(len(swept), 'other table')}, with a "
        f"median gain of {imv(median(swept))}. This table's, {imv(gain)}, is larger than "
        f"{bisect_left(swept, gain):,} of them."
    )


def scope(result: core.Comparison) -> str:
    people = count(round(result.persons), "person")
    block = " (the table's dense block)" if result.block == "dense" else ""
    hidden = "people" if result.holdout == "people" else "responses"
    return (
        f"From {count(result.draws, 'draw')} of {people} and {count(result.items, 'item')}{block}, "
        f"with {hidden} hidden in {result.folds} folds."
    )


def unconverged(result: core.Comparison) -> str:
    fits = result.fits[result.fits["not_converged"] > 0]
    if fits.empty:
        return ""
    return (
        f"{fits['not_converged'].sum():,} of {count(int(result.fits['fits'].sum()), 'fit')} did "
        f"not converge ({listed(map(MODEL_NAMES.get, fits['model']))}), and were used as they "
        "stood."
    )
