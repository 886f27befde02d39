"""The shape of bound.json, which docs/bounds.md describes field by field."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict


class StepFunction(TypedDict):
    feature: str
    splits: list[float]
    labels: list[str | None]  # one more than there are splits


class Model(TypedDict):
    model: str


class Class(TypedDict):
    description: str
    vc: int
    models: int | None


class Draws(TypedDict):
    mean: float
    draws: int


class Method(TypedDict):
    title: str
    status: str
    reason: str | None
    claim: str
    conditions: list[str]
    standing: str
    citations: dict[str, str]
    under: list[str]


Assessment = TypedDict(  # a class could have no field called "class"
    "Assessment",
    {
        "format": int,
        "n": int,
        "errors": int,
        "delta": float,
        "guarantee": float,
        "method": str,
        "vacuous": bool,
        "you_must_ensure": str,
        "cautions": list[str],
        "class": Class,
        "classifier": Mapping[str, object] | None,  # "rule", and the fields of a StepFunction or a Model
        "selected_splits": int | None,
        "rademacher_penalty": Draws | None,
        "bounds": dict[str, float],
        "methods": dict[str, Method],
        "target": NotRequired[float],
        "least_n": NotRequired[dict[str, int | None]],
    },
)
