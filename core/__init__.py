"""Statistics for item responses, on NumPy, SciPy and pandas alone."""

from dataclasses import is_dataclass
from inspect import isfunction

from .arguments import check_methods, checked
from .classical.alpha import Reliability, reliability
from .classical.curves import CURVE_SHAPES, ItemCurves, item_curves
from .classical.factor import OneFactor, Scree, one_factor, scree
from .classical.findings import Check, Findings, findings
from .classical.keying import SuggestedKey, suggest_key
from .classical.mokken import Mokken, mokken
from .classical.options import OptionAnalysis, option_analysis, option_curves, option_shares
from .classical.peaks import PeakScreen, screen_peaks
from .classical.review import ItemReview, review_items
from .classical.splits import SplitHalves, split_halves
from .classical.sums import EasyAndHard, SumScores, easy_and_hard, response_frequencies, sum_scores
from .classical.testlets import Testlets, item_groupings, within_testlets
from .comparison.across import Across, across, in_brief, trends
from .comparison.comparison import Comparison
from .comparison.contrasts import (
    Contrasts,
    calibration_errors,
    calibration_gaps,
    contrasts,
    gain,
    gains,
    verdict_contrasts,
)
from .comparison.factors import factor_gains, factor_ladder
from .comparison.ladder import (
    PREDICTORS,
    STUDY_MODELS,
    comparable_models,
    comparable_rungs,
    ladder,
    study_models,
)
from .comparison.procedure import compare, default_draws
from .comparison.rungs import RUNGS
from .comparison.verdict import LARGE_GAIN, WORTHWHILE_GAIN, Verdict
from .diagnostics.absolute_fit import AbsoluteFit, absolute_fit
from .diagnostics.dif import Dif, dif
from .diagnostics.information import Information, information_curves
from .diagnostics.item_fit import ItemFit, item_fit
from .diagnostics.observed import ObservedCurves, fitted_curves, observed_curves, score_correlation
from .diagnostics.parameters import information_criteria, parameter_intervals
from .diagnostics.q3 import Dependence, local_dependence
from .diagnostics.residuals import PersonFit, person_fit
from .diagnostics.score_table import ScoreTable, score_table
from .display import displayed
from .errors import DataError, ItemLensError, Unsuitable
from .groups.change import Change, change
from .groups.effects import TreatmentEffect, treatment_effect
from .groups.invariance import Invariance, invariance
from .groups.two_groups import person_groupings
from .irt.calibration import Calibration
from .irt.calibration_file import read_calibration
from .irt.fit import Fit, StandardErrors
from .irt.fitting import apply_calibration, fit
from .irt.formats import mixed_models, multiple_choice_items
from .irt.registry import IRT_MODELS, MODELS, Model, model_named
from .irt.suitability import suitable_models
from .ledger import Ledger, Step
from .linear import LinearFit, linear_factors
from .persons.marks import Decisions, MarkSheet, ScaleMarks, mark_sheet, marks
from .persons.scoring import ScaleModel, Scoring, default_model, scoring
from .prepare.choices import Choices
from .profiles.dirichlet import dibello_dirichlet
from .profiles.scoring import ProfileScores, score_profiles
from .profiles.sheet import match_profiles, prefill_profiles
from .rasch.agreement import Agreement
from .rasch.many_facet import measures
from .rasch.reliability import RaterReliability, rater_reliability
from .rasch.result import Measures
from .rasch.separation import separation_statistics
from .responses import Responses
from .scales.describe import ScaleDescription, describe_scales
from .scales.factors import FactorAnalysis, factor_analysis
from .scales.find import FoundScales, find_scales
from .scales.polychoric import polychoric
from .scales.total import Total, judge_total
from .screening.missingness import Missingness, missingness
from .screening.outline import Outline, outline
from .screening.screen import Screening, screen
from .screening.suspect import Suspect
from .simulations import (
    Attenuation,
    CoinTests,
    attenuation,
    recipe_grid,
    simulate_attenuation,
    simulate_coins,
    simulate_recipe,
    simulate_trial,
    simulate_unfolding,
)
from .timing import ResponseTimes, response_times
from .unfolding.middle import MiddleItems, middle_items
from .unfolding.models import PeakedCurves, peaked_curves, rising_rival, unfolding_models
from .unfolding.mudfold import Mudfold, mudfold

__all__ = [
    "CURVE_SHAPES",
    "IRT_MODELS",
    "LARGE_GAIN",
    "MODELS",
    "PREDICTORS",
    "RUNGS",
    "STUDY_MODELS",
    "WORTHWHILE_GAIN",
    "AbsoluteFit",
    "Across",
    "Agreement",
    "Attenuation",
    "Calibration",
    "Change",
    "Check",
    "Choices",
    "CoinTests",
    "Comparison",
    "Contrasts",
    "DataError",
    "Decisions",
    "Dependence",
    "Dif",
    "EasyAndHard",
    "FactorAnalysis",
    "Findings",
    "Fit",
    "FoundScales",
    "Information",
    "Invariance",
    "ItemCurves",
    "ItemFit",
    "ItemLensError",
    "ItemReview",
    "Ledger",
    "LinearFit",
    "MarkSheet",
    "Measures",
    "MiddleItems",
    "Missingness",
    "Model",
    "Mokken",
    "Mudfold",
    "ObservedCurves",
    "OneFactor",
    "OptionAnalysis",
    "Outline",
    "PeakScreen",
    "PeakedCurves",
    "PersonFit",
    "ProfileScores",
    "RaterReliability",
    "Reliability",
    "ResponseTimes",
    "Responses",
    "ScaleDescription",
    "ScaleMarks",
    "ScaleModel",
    "ScoreTable",
    "Scoring",
    "Scree",
    "Screening",
    "SplitHalves",
    "StandardErrors",
    "Step",
    "SuggestedKey",
    "SumScores",
    "Suspect",
    "Testlets",
    "Total",
    "TreatmentEffect",
    "Unsuitable",
    "Verdict",
    "absolute_fit",
    "across",
    "apply_calibration",
    "attenuation",
    "calibration_errors",
    "calibration_gaps",
    "change",
    "comparable_models",
    "comparable_rungs",
    "compare",
    "contrasts",
    "default_draws",
    "default_model",
    "describe_scales",
    "dibello_dirichlet",
    "dif",
    "easy_and_hard",
    "factor_analysis",
    "factor_gains",
    "factor_ladder",
    "find_scales",
    "findings",
    "fit",
    "fitted_curves",
    "gain",
    "gains",
    "in_brief",
    "information_criteria",
    "information_curves",
    "invariance",
    "item_curves",
    "item_fit",
    "item_groupings",
    "judge_total",
    "ladder",
    "linear_factors",
    "local_dependence",
    "mark_sheet",
    "marks",
    "match_profiles",
    "measures",
    "middle_items",
    "missingness",
    "mixed_models",
    "model_named",
    "mokken",
    "mudfold",
    "multiple_choice_items",
    "observed_curves",
    "one_factor",
    "option_analysis",
    "option_curves",
    "option_shares",
    "outline",
    "parameter_intervals",
    "peaked_curves",
    "person_fit",
    "person_groupings",
    "polychoric",
    "prefill_profiles",
    "rater_reliability",
    "read_calibration",
    "recipe_grid",
    "reliability",
    "response_frequencies",
    "response_times",
    "review_items",
    "rising_rival",
    "score_correlation",
    "score_profiles",
    "score_table",
    "scoring",
    "scree",
    "screen",
    "screen_peaks",
    "separation_statistics",
    "simulate_attenuation",
    "simulate_coins",
    "simulate_recipe",
    "simulate_trial",
    "simulate_unfolding",
    "split_halves",
    "study_models",
    "suggest_key",
    "suitable_models",
    "sum_scores",
    "treatment_effect",
    "trends",
    "unfolding_models",
    "verdict_contrasts",
    "within_testlets",
]

# Here, so that no public name can go without, and calls within `core` pay nothing.
for _name in __all__:
    if isfunction(_public := globals()[_name]):
        globals()[_name] = checked(_public)
        globals()[_name].__module__ = __name__  # where pickle, and so Dask, will look for it
    elif is_dataclass(_public) and _public is not Choices:  # which is input, and prints as code
        displayed(_public)
        check_methods(_public)
