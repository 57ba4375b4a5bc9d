"""The rungs of a comparison: each model as it is, or in a form, written as "graded:scales".

A form is declared once, in `FORMS`. Links, the command, names, colours and the order of simplicity
all follow from `RUNGS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Literal

from ..classical.moments import check_width
from ..errors import DataError, Unsuitable, listed
from ..irt.factors.structure import MOST_FACTORS, Factors, structure_of
from ..irt.registry import FLEXIBLE_PHRASE, MODELS, Model, model_named
from ..responses import Responses
from .by_group import grouping
from .subscales import scales_of
from .times import check_times


@dataclass(frozen=True, kw_only=True)
class Extension:
    """What a form adds to a model. A plain model has none of it."""

    several_traits: bool = False
    timed: bool = False
    groups_differ: Literal["", "in ability", "in items"] = ""
    flexible: bool = False
    factors: int | None = None  # exploratory ones


@dataclass(frozen=True, kw_only=True)
class Form(Extension):
    """A way to extend models. In `label` and `phrase`, {} stands for the model's label.

    `factors_in` gives the factors as `fit` takes them, from a fold's training responses alone.
    `check` raises Unsuitable if the whole table cannot take the form.
    """

    suffix: str
    takes: Callable[[Model], bool]
    label: str
    phrase: str
    meaning: str
    rank: int  # added to the model's
    lead: int = 100  # likewise
    hue: str  # mixed into the model's colour
    factors_in: Callable[[Responses], Factors] = lambda _r: 1
    check: Callable[[Responses, Model], object] = lambda _r, _model: None


@dataclass(frozen=True, kw_only=True)
class Rung(Model, Extension):
    """Its `base` model's traits, under the name, words, colour and rank of the `form`."""

    base: Model
    form: Form | None = None

    @property
    def usable(self) -> bool:
        """Whether a user can score people with it. The other rungs are only there to be beaten."""
        check = self.timed or self.groups_differ
        return not check and (self.curves is not None or not self.reads_options)


def _check_scales(r: Responses, _model: Model) -> None:
    check_width(r)
    if isinstance(r.scales, dict) and len(r.scales) > MOST_FACTORS:
        raise Unsuitable(f"A comparison takes up to {MOST_FACTORS} scales, not {len(r.scales)}.")


def _exploratory(factors: int) -> Form:
    return Form(
        suffix=str(factors),
        takes=lambda model: model.multidimensional,
        label=f"{{}}, {factors} factors",
        phrase=f"the {factors}-factor {{}} model",
        meaning=f"{factors} scores a person, and every item may draw on all of them",
        rank=1000 * factors,
        hue=f"#{255 - 5 * factors:02X}{max(170 - 22 * factors, 0):02X}{12 * factors:02X}",
        factors_in=lambda _: factors,
        check=lambda r, model: structure_of(r.varying(), model, factors, False),
        several_traits=True,
        factors=factors,
    )


_SCALES = Form(
    suffix="scales",
    takes=lambda model: model.multidimensional,
    label="{}, correlated scales",
    phrase="the correlated-scales {} model",
    meaning="a score for each scale, and each item draws on its own scale's alone",
    rank=1000,  # one score is simpler than several, however it is got
    lead=-50,
    hue="#7A3CE0",
    factors_in=lambda training: scales_of(training) or 1,
    check=_check_scales,
    several_traits=True,
)
_GROUPS = Form(
    suffix="groups",
    takes=lambda model: bool(model.curves) and not model.peaked,
    label="{}, group means",
    phrase="the {} model with group means",
    meaning="each group has its own mean and SD, and all share the item parameters",
    rank=2,
    hue="#2E9E6B",
    check=lambda r, _model: grouping(r),
    groups_differ="in ability",
)
FORMS = (
    _GROUPS,
    replace(
        _GROUPS,
        suffix="dif",
        label="{}, items by group",
        phrase="the {} model with items by group",
        meaning="each group has its own item parameters",
        rank=500,
        hue="#C2185B",
        groups_differ="in items",
    ),
    _SCALES,
    replace(
        _SCALES,
        takes=lambda model: model.name == "sumscore",
        label="subscale sums",
        phrase="subscale sums",
        meaning="each item regressed on the person's keyed sum of the rest of its scale",
        hue="#8C5A2B",
    ),
    Form(
        suffix="flexible",
        takes=lambda model: model.takes_flexible_ability,
        label="{}, flexible",
        phrase=FLEXIBLE_PHRASE,
        meaning="the same curves, but θ may be skewed or two-humped, not normal",
        rank=5,
        hue="#C03A6B",
        flexible=True,
    ),
    Form(
        suffix="times",
        takes=lambda model: model.name == "sumscore",
        label="sum score with times",
        phrase="the sum score with times",
        meaning="the sum score, corrected by how fast the person gave their other responses",
        rank=5,
        hue="#00A6A6",
        check=check_times,
        timed=True,
    ),
    *map(_exploratory, range(2, MOST_FACTORS + 1)),
)


def _in_form(plain: Rung, form: Form) -> Rung:
    channels = zip(bytes.fromhex(plain.colour[1:]), bytes.fromhex(form.hue[1:]), strict=True)
    return replace(
        plain,
        form=form,
        name=f"{plain.name}:{form.suffix}",
        label=form.label.format(plain.label),
        phrase=form.phrase.format(plain.label),
        meaning=form.meaning,
        colour=f"#{bytes((own + 2 * hue) // 3 for own, hue in channels).hex().upper()}",
        rank=plain.rank + form.rank,
        lead=plain.lead + form.lead,
        **{field.name: getattr(form, field.name) for field in fields(Extension)},
    )


_PLAIN = [Rung(**vars(model), base=model) for model in MODELS.values()]
_FORMED = [_in_form(plain, form) for plain in _PLAIN for form in FORMS if form.takes(plain.base)]
RUNGS = {rung.name: rung for rung in sorted(_PLAIN + _FORMED, key=lambda rung: rung.rank)}


def rung_named(name: object) -> Rung:
    """The rung with this name. Its model may go by a label or an alias, in any case."""
    typed, _, suffix = str(name).partition(":")
    model, suffix = model_named(typed), suffix.strip().casefold()
    full = model.name if suffix in ("", "1") else f"{model.name}:{suffix}"
    if full not in RUNGS:
        forms = [form for form in FORMS if form.takes(model)]
        offered = [f"{model.name}:{form.suffix}" for form in forms if not form.factors]
        if any(form.factors for form in forms):
            offered.append(f"{model.name}:2 to {model.name}:{MOST_FACTORS}")
        hint = f"Its forms are {listed(offered)}." if offered else "It has no other form."
        raise DataError(f"There is no model {listed([name])}. {model.name} is one. {hint}")
    return RUNGS[full]


def simplicity(name: str) -> int:
    return RUNGS[name].rank


def reads_options(name: str) -> bool:
    return RUNGS[name].reads_options
