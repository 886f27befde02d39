"""The answer to "what may I claim about my classifier?"."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from rvc_verify.bounds import schema
from rvc_verify.bounds.methods import METHODS, Bound, Method, Setting, evaluate, guarantee, guaranteed_method
from rvc_verify.bounds.rounding import float_above
from rvc_verify.language import text

INDEPENDENT = "the rows are independent draws from the distribution of future cases"
# Presentation lies above this package, which loads and computes without it. `Assessment.write` finds it by name.
PAGE_WRITER = "rvc_verify.report.bound.page:write"


@dataclass(frozen=True)
class Chosen:
    """The classifier that the bounds are about."""

    rule: str  # in words, with the table's own names and labels
    details: schema.StepFunction | schema.Model  # the same, as JSON data
    predict: Callable[[Any], Any] = field(repr=False)  # from rows like those it was fitted on, to labels


@dataclass(frozen=True)
class Origin:
    """Where the sample came from."""

    file: str | None
    label: str


@dataclass(frozen=True)
class Target:
    penalty: Fraction
    error_rate: Fraction
    least_n: Mapping[str, int | None]  # by method; None if beyond the limit


@dataclass(frozen=True, repr=False)
class Assessment:
    """`guarantee` may be quoted at confidence 1 - delta. `bounds` holds every method that applies, for comparison."""

    setting: Setting
    delta: Fraction
    classifier: Chosen | None = None
    target: Target | None = None
    selected_splits: int | None = None
    by_splits: Callable[[], Mapping[int, Setting]] | None = None  # the neighbouring values of k, for the plot
    origin: Origin | None = None
    notes: tuple[str, ...] = ()  # on how the table was read
    cautions: tuple[str, ...] = ()  # signs that the guarantee's assumptions fail

    @property
    def n(self) -> int:
        return self.setting.n

    @property
    def errors(self) -> int:
        return self.setting.errors

    @property
    def method(self) -> Method:
        return guaranteed_method(self.setting.classifiers)

    @cached_property
    def exact_guarantee(self) -> Fraction:
        return guarantee(self.setting)

    @property
    def guarantee(self) -> float:
        return float_above(self.exact_guarantee)

    @cached_property
    def rows(self) -> tuple[Bound, ...]:
        return tuple(evaluate(method, self.setting) for method in METHODS)

    @property
    def bounds(self) -> dict[str, float]:
        return {row.method.name: row.value for row in self.rows if row.value is not None}

    @property
    def you_must_ensure(self) -> str:
        if self.setting.classifiers.size is None:
            return f"{INDEPENDENT}, and the class and its features were fixed before you saw them"
        return f"{INDEPENDENT}, no model was trained or tuned on them, and every model tried is counted"

    def __repr__(self) -> str:
        return f"Assessment(n={self.n}, errors={self.errors}, guarantee={self.guarantee}, delta={float(self.delta)})"

    def write(self, folder: str | Path) -> Path:
        """Write bound.json and index.html, and return the path of the page."""
        return Path(pkgutil.resolve_name(PAGE_WRITER)(self, Path(folder)))

    def to_json(self) -> schema.Assessment:
        classifiers, draws = self.setting.classifiers, self.setting.draws
        data: schema.Assessment = {
            "format": 1,
            "n": self.n,
            "errors": self.errors,
            "delta": float_above(self.delta),
            "guarantee": self.guarantee,
            "method": self.method.name,
            "vacuous": self.exact_guarantee >= 1,
            "you_must_ensure": self.you_must_ensure,
            "cautions": list(self.cautions),
            "class": {"description": classifiers.description, "vc": classifiers.vc, "models": classifiers.size},
            "classifier": {"rule": self.classifier.rule, **self.classifier.details} if self.classifier else None,
            "selected_splits": self.selected_splits,
            "rademacher_penalty": {"mean": float_above(draws.mean), "draws": draws.count} if draws else None,
            "bounds": self.bounds,
            "methods": {row.method.name: _described(row) for row in self.rows},
        }
        if self.target:
            data["target"], data["least_n"] = float(self.target.penalty), dict(self.target.least_n)
        return data


def _described(row: Bound) -> schema.Method:
    return {
        "title": row.method.title,
        "status": row.status,
        "reason": row.reason or None,
        "claim": row.theorem.id,
        "conditions": [text(condition) for condition in row.theorem.conditions],
        "standing": row.theorem.standing,
        "citations": dict(row.theorem.citations),
        "under": list(row.theorem.under),
    }
