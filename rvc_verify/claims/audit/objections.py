"""What the audit has to say about a claim."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from rvc_verify.language import Term, text

Kind = Literal["impossible", "undefined", "clash", "assumption", "forces", "repair", "misreading", "definition"]


@dataclass(frozen=True)
class Objection:
    kind: Kind
    words: str  # full sentences, with the mend
    claims: list[str]  # the ids of those at fault
    fails: bool = True  # otherwise it is a caution, and the verdict stays


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]


def at_point(point: Mapping[str, Term]) -> str:
    return " at " + ", ".join(f"{name} = {text(value)}" for name, value in point.items()) if point else ""
