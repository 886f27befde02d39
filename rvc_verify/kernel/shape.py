"""The JSON of a certificate. Keys that are not listed here are passed over, and never read."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, repeat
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


class Misshapen(Exception):
    """What a part must be. Its place is put together on the way out, since nearly all parts are in order."""

    def __init__(self, wanted: str) -> None:
        self.wanted, self.place = wanted, ""


def check_shape(data: Any, shape: Any = Cases("kind", KINDS), place: str = "certificate") -> None:
    try:
        check_part(data, shape)
    except Misshapen as fault:
        raise Malformed(f"{place}{fault.place} must be {fault.wanted}") from None


def check_part(data: Any, shape: Any) -> None:
    for key, part, inner in parts_of(data, shape):
        if type(part) is not inner:  # by type, as True and 1.0 would pass for 1
            try:
                check_part(part, inner)
            except Misshapen as fault:
                fault.place = (f"[{key}]" if isinstance(key, int) else f".{key}") + fault.place
                raise


def parts_of(data: Any, shape: Any) -> Iterable[tuple[str | int, Any, Any]]:
    """The parts that remain to be checked, each with its key and its shape."""
    if isinstance(shape, (list, tuple)):
        if not isinstance(data, list):
            raise Misshapen("a list")
        shapes = shape if isinstance(shape, tuple) else shape * len(data)
        if len(data) != len(shapes):
            raise Misshapen(f"a list of {len(shapes)}")
        return zip(count(), data, shapes)
    if isinstance(shape, set):
        if not (isinstance(data, str) and data in shape):
            raise Misshapen(f"one of {', '.join(sorted(shape))}")
        return ()
    if isinstance(shape, type):
        raise Misshapen({str: "text", int: "a whole number", bool: "true or false"}[shape])
    if not isinstance(data, dict) or not all(map(isinstance, data, repeat(str))):
        raise Misshapen("an object")
    if isinstance(shape, Cases):
        if not (isinstance(case := data.get(shape.key), str) and case in shape.fields):
            return [(shape.key, case, set(shape.fields))]
        shape = shape.fields[case]
    if str in shape:
        return [(key, part, shape[str]) for key, part in data.items()]
    fields = [(field, field.rstrip("?")) for field in shape]
    return [(key, data.get(key), shape[field]) for field, key in fields if key == field or data.get(key) is not None]
