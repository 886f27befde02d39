"""The JSON of a certificate. Keys that are not listed here are passed over, and never read."""

from dataclasses import dataclass
from typing import Any

from rvc_verify.errors import InputError
from rvc_verify.kernel.functions import RELATIONS


class Malformed(InputError):
    """Not a certificate at all."""


@dataclass(frozen=True)
class Cases:
    """An object whose other fields depend on the text under `key`."""

    key: str
    fields: dict[str, dict[str, Any]]


# [x] is a list of x, a tuple a list of fixed length, {str: x} an object of x, and a set a choice of texts.
# A field that ends in ? may be left out or null.
STEPS: list[Cases] = []
SUBPROOF = {"names": [str], "steps": STEPS}
PAIRS = [(str, str)]
RULES: dict[str, dict[str, Any]] = {
    "suppose": {"value": str, "relation": set(RELATIONS), "steps": STEPS},
    "either": {"value": str, "pivot": str, "relation": set(RELATIONS), "first": STEPS, "second": STEPS},
    "arith": {"products": [[str]]},
    "rewrite": {"value": str, "old": str, "new": str},
    "define": {"name": str, "value": str},
    "mean_value": {"name": str, "value": str, "between": (str, str), "closed": STEPS, "interior": STEPS},
    "enclose": {"value": str, "box": [(str, str, str)], "cuts": [int]},
    "use": {"id": str, "with": {str: str}, "premises?": [SUBPROOF]},
    "instance": {"formula": str, "at": [str]},
    "written": {"formula": str, "at": [str]},
    "general": {"formula": str, "induction": bool, **SUBPROOF},
    "termwise": {"name": str, "products": PAIRS, "steps": STEPS},
    "term": {"value": str, "index": str},
    "attain": {"name": str, "value": str},
    "split_sum": {"value": str, "middle": str},
    "reverse": {"value": str},
    "substitution": {"name": str, "value": str, "new": str, "scale": str, "offset": str, "steps": STEPS},
    "swap": {"names": (str, str), "value": str, "new": str, "steps": STEPS},
    "converges": {"name": str, "value": str, "near": PAIRS, "within": PAIRS, "steps": STEPS},
    "exhaust": {"names": (str, str), "value": str, "bound": str, "terms": STEPS, "parts": STEPS},
    "antiderivative": {"name": str, "value": str, "primitive": str, "closed": STEPS, "interior": STEPS},
    "continuous": {"name": str, "value": str, "steps": STEPS},
    "product": {"value": str, "left": str, "right": str, "steps": STEPS},
    "tower": {"value": str, "plain": str, "steps": STEPS},
}
STEPS.append(Cases("rule", RULES))
SYMBOLS = {str: (int, {"real", "integer", "class"})}
RICHER = {"vectors?": [str], "random?": [str], "functions?": [str], "constants?": [str]}
STATEMENT = {"claim": str, "assume": [str], "integers": [str], "classes": [str], "symbols": SYMBOLS, **RICHER}
LAWS = [{"of": [str], "rows": [[str]]}]
POINT = {"point": {str: str}, "point_steps": STEPS, "laws?": LAWS, "point_proofs?": [STEPS]}
PROOF = {"induction?": str, "local_vectors?": [str], "constant_values?": {str: str}}
LEMMAS = [{"id": str, **STATEMENT, **PROOF, "steps?": STEPS, "definition?": bool}]
KINDS: dict[str, dict[str, Any]] = {
    "proof": {**STATEMENT, "lemmas": LEMMAS, "steps": STEPS, **PROOF, **POINT, "interpretation?": {str: str}},
    "witness": {**STATEMENT, **POINT, "link": int, "lemmas?": LEMMAS, "undefined?": STEPS},
    "contradiction": {**STATEMENT, "lemmas": LEMMAS, "steps": STEPS, "local_vectors?": [str]},
}
# The keys that each version brought. Earlier ones passed over them, so they mean nothing there.
NEW_KEYS = {
    2: {"vectors", "random", "functions", "constants", "constant_values"}
    | {"laws", "point_proofs", "local_vectors", "undefined"},
    3: {"definition", "interpretation"},
}


def migrated(data: dict[str, Any], version: int) -> dict[str, Any]:
    """A certificate of that version, or one of its lemmas, without what only later versions read."""
    unread = {key for later, keys in NEW_KEYS.items() if later > version for key in keys}
    kept = {key: value for key, value in data.items() if key not in unread}
    if version == 1 and data.get("kind") == "witness":
        kept.pop("lemmas", None)
    elif isinstance(data.get("lemmas"), list):
        kept["lemmas"] = [migrated(entry, version) if isinstance(entry, dict) else entry for entry in data["lemmas"]]
    return kept


def check_shape(data: Any, shape: Any = Cases("kind", KINDS), place: str = "certificate") -> None:
    def need(holds: bool, wanted: str) -> None:
        if not holds:
            raise Malformed(f"{place} must be {wanted}")

    match shape:
        case Cases(key, fields):
            check_shape(data, {key: set(fields)}, place)
            check_shape(data, fields[data[key]], place)
        case dict():
            need(isinstance(data, dict) and all(isinstance(key, str) for key in data), "an object")
            for key in data if str in shape else ():
                check_shape(data[key], shape[str], f"{place}.{key}")
            for field in shape if str not in shape else ():
                if data.get(key := field.rstrip("?")) is not None or key == field:
                    check_shape(data.get(key), shape[field], f"{place}.{key}")
        case list() | tuple():
            need(isinstance(data, list), "a list")
            shapes = shape if isinstance(shape, tuple) else shape * len(data)
            need(len(data) == len(shapes), f"a list of {len(shapes)}")
            for i, item in enumerate(data):
                check_shape(item, shapes[i], f"{place}[{i}]")
        case set():
            need(isinstance(data, str) and data in shape, f"one of {', '.join(sorted(shape))}")
        case _:  # by type, as True and 1.0 would pass for 1
            need(type(data) is shape, {str: "text", int: "a whole number", bool: "true or false"}[shape])
