"""Every model, declared once. Other code asks these entries, and keeps no list of names."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from ..errors import DataError, listed
from .models.base import Curves
from .models.divide_by_total import Nominal, RatingScale
from .models.graded import Graded
from .models.guessing import Guessing
from .models.logistic import Logistic, partial_credit
from .models.nested import Nested
from .models.unfolding import GradedUnfolding, IdealPoint

# "scales" are ordered categories that items share, even those that an item never uses.
Reads = Literal["binary", "ordered", "scales", "options", "continuous"]


@dataclass(frozen=True, kw_only=True)
class Model:
    """All that is known of a model before it is fitted."""

    name: str
    aliases: tuple[str, ...] = ()
    label: str
    phrase: str  # how a sentence names it
    meaning: str
    formulas: tuple[str, str] = ("", "")  # in difficulty form, and in slope-intercept form
    colour: str  # models that meet in one comparison get the hues furthest apart
    source: str = ""  # its key in the bibliography of a sweep
    reads: Reads
    fewest_items: int  # with fewer the data cannot identify it
    rank: int  # in simplicity: of two models that predict equally well, the lower is chosen
    lead: int = 99  # a comparison's headline features the lowest
    # From the widest item's number of categories. Baselines, which only comparisons use, have none.
    curves: Callable[[int], Curves] | None = None
    common_slope: bool = False
    guessing: bool = False
    peaked: bool = False
    multidimensional: bool = False  # it can have several factors: its curves have `at_cells`
    keyless: bool = False  # it can read options with no right answer
    starts_from: tuple[str, ...] = ()  # in a fold, these models' fits are its starting values
    in_study: bool = False  # one of the four of `preset="study"`

    @property
    def reads_options(self) -> bool:
        return self.reads == "options"

    @property
    def free_slopes(self) -> bool:
        """Whether it is the 2PL or one of its forms for ordered scores."""
        special = self.common_slope or self.guessing or self.peaked or self.reads_options
        return self.curves is not None and not special

    @property
    def takes_flexible_ability(self) -> bool:
        return self.curves is not None and not (self.common_slope or self.peaked)

    @property
    def polytomous_only(self) -> bool:
        """Whether on two categories it is the Rasch model or the 2PL again."""
        return self.reads in ("ordered", "scales") and (self.common_slope or self.free_slopes)


FLEXIBLE_PHRASE = "the flexible {} model"
_STEP = "Category k against the one below has log odds"
_TOTAL = "Category k against the lowest has log odds"
_ONE_FORM = "Wrong options have only the slope-intercept form."
_WRONG = "A wrong option against the first has log odds aθ + d."

_DECLARED = (
    Model(
        name="rasch", aliases=("1pl",), label="Rasch", phrase="the Rasch model",
        meaning="a difficulty for each item, and one slope for all",
        formulas=("P(1) = logistic(θ − b).", "P(1) = logistic(θ + d)."),
        colour="#56B4E9", reads="binary", fewest_items=2, rank=30,
        curves=Logistic, common_slope=True, in_study=True,
    ),
    Model(
        name="2pl", label="2PL", phrase="the 2PL",
        meaning="a difficulty and a slope for each item",
        formulas=("P(1) = logistic(a(θ − b)).", "P(1) = logistic(aθ + d)."),
        colour="#0072B2", reads="binary", fewest_items=3, rank=60, lead=6,
        curves=Logistic, multidimensional=True, in_study=True,
    ),
    Model(
        name="3pl", label="3PL", phrase="the 3PL",
        meaning="the 2PL with a floor for guessing",
        formulas=("P(1) = g + (1 − g) logistic(a(θ − b)).", "P(1) = g + (1 − g) logistic(aθ + d)."),
        colour="#8866CC", reads="binary", fewest_items=4, rank=100,
        curves=Guessing, guessing=True, multidimensional=True, starts_from=("2pl",),
    ),
    Model(
        name="nominal", aliases=("nrm",), label="nominal", phrase="the nominal model",
        meaning="a slope and an intercept for every option",
        formulas=("", "An option against the first wrong one has log odds aθ + d."),
        colour="#E69F00", source="bock1972", reads="options", fewest_items=3, rank=140, lead=2,
        curves=Nominal, keyless=True, in_study=True, starts_from=("2pl", "nested"),
    ),
    Model(
        name="nested", aliases=("2plnrm",), label="nested logit", phrase="the nested logit",
        meaning="the 2PL for the key, and a nominal model among wrong options",
        formulas=(
            f"P(key) = logistic(a(θ − b)). {_ONE_FORM}",
            f"P(key) = logistic(aθ + d). {_WRONG}",
        ),
        colour="#009E73", source="suh2010", reads="options", fewest_items=3, rank=150, lead=1,
        curves=lambda width: Nested(width, Logistic()), in_study=True,
        starts_from=("2pl",),
    ),
    Model(
        name="nested3pl", aliases=("3plnrm",), label="nested 3PL", phrase="the nested 3PL",
        meaning="the 3PL for the key, and a nominal model among wrong options",
        formulas=(
            f"P(key) = g + (1 − g) logistic(a(θ − b)). {_ONE_FORM}",
            f"P(key) = g + (1 − g) logistic(aθ + d). {_WRONG}",
        ),
        colour="#D55E00", source="suh2010", reads="options", fewest_items=4, rank=160, lead=3,
        curves=lambda width: Nested(width, Guessing()), guessing=True,
        starts_from=("3pl", "nested"),
    ),
    Model(
        name="rsm", label="rating scale", phrase="the rating scale model",
        meaning="one slope, and one set of thresholds for all items",
        formulas=(f"{_STEP} θ − b.", f"{_TOTAL} kθ + d."),
        colour="#66CCEE", reads="scales", fewest_items=2, rank=40,
        curves=RatingScale, common_slope=True,
    ),
    Model(
        name="pcm", label="partial credit", phrase="the partial credit model",
        meaning="one slope, and each item's own thresholds",
        formulas=(f"{_STEP} θ − b.", f"{_TOTAL} kθ + d."),
        colour="#4477AA", reads="ordered", fewest_items=2, rank=50,
        curves=partial_credit, common_slope=True,
    ),
    Model(
        name="gpcm", aliases=("generalized partial credit",),
        label="generalised partial credit", phrase="the generalised partial credit model",
        meaning="a slope and thresholds for each item, between adjacent categories",
        formulas=(f"{_STEP} a(θ − b).", f"{_TOTAL} kaθ + d."),
        colour="#CCBB44", reads="ordered", fewest_items=3, rank=70, lead=8,
        curves=partial_credit, multidimensional=True,
    ),
    Model(
        name="graded", aliases=("grm", "graded response"),
        label="graded", phrase="the graded model",
        meaning="a slope and cumulative thresholds for each item",
        formulas=(
            "P(category k or above) = logistic(a(θ − b)).",
            "P(category k or above) = logistic(aθ + d).",
        ),
        colour="#228833", reads="ordered", fewest_items=3, rank=80, lead=7,
        curves=Graded, multidimensional=True,
    ),
    Model(
        name="ideal", label="ideal point", phrase="the ideal point model",
        meaning="agreement peaks where the person is nearest the item",
        formulas=("P(1) = exp(−(a(θ − b))² / 2), which peaks at b.", "P(1) = exp(−(aθ + d)² / 2)."),
        colour="#AA3377", reads="binary", fewest_items=3, rank=90,
        curves=IdealPoint, peaked=True,
    ),
    Model(
        name="ggum", label="GGUM", phrase="the GGUM",
        meaning="an ideal point model for graded agreement",
        formulas=(
            "Agreement peaks at b, and a category takes over within its threshold of b.",
            "The curves depend on the size of aθ + d.",
        ),
        colour="#EE6677", reads="ordered", fewest_items=4, rank=110,
        curves=GradedUnfolding, peaked=True,
    ),
    Model(
        name="linear", label="linear", phrase="the linear factor model",
        meaning="each item is a straight line in one factor, with its own error variance",
        colour="#44AA99", reads="continuous", fewest_items=3, rank=85, lead=9,
        multidimensional=True,
    ),
    Model(
        name="sumscore", label="sum score", phrase="the sum score",
        meaning="each item regressed on the person's score on the others",
        colour="#6E7785", reads="ordered", fewest_items=2, rank=20,
    ),
    Model(
        name="bands", label="score bands", phrase="score bands",
        meaning="the 2PL, with wrong options shared out by score band",
        colour="#C2B280", reads="options", fewest_items=3, rank=120, lead=5,
    ),
    Model(
        name="means", label="item means", phrase="item means",
        meaning="each item's own shares, the same for everyone",
        colour="#A3A9B3", reads="ordered", fewest_items=2, rank=10, keyless=True,
    ),
    Model(
        name="profile", label="option profile", phrase="the option profile",
        meaning="each option's chance runs between a novice's and a master's",
        colour="#CC79A7", reads="options", fewest_items=3, rank=130, lead=4,
    ),
)  # fmt: skip

# A fit with a model for each item has these traits, adjusted to its models.
MIXED = Model(
    name="mixed", label="mixed format", phrase="the mixed format model",
    meaning="the 3PL for multiple-choice items, and generalised partial credit for the others",
    formulas=(
        "Each item follows its own model, with slope a and difficulties b.",
        "Each item follows its own model, with slope a and intercepts d.",
    ),
    colour="#882255", reads="ordered", fewest_items=4, rank=105, guessing=True,
)  # fmt: skip
MODELS = {model.name: model for model in _DECLARED}
IRT_MODELS = {name: model for name, model in MODELS.items() if model.curves}


def as_flexible(model: Model) -> Model:
    return replace(model, name=f"{model.name}:flexible", phrase=FLEXIBLE_PHRASE.format(model.label))


def model_named(name: object, among: dict[str, Model] = MODELS) -> Model:
    """The model with this name, label or alias, in any case."""
    typed = str(name).strip().casefold()
    for model in among.values():
        if typed in (model.name, model.label.casefold(), *model.aliases):
            return model
    raise DataError(f"There is no model {listed([name])}. The models are {listed(among, 30)}.")
