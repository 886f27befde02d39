"""The steps that the search records: one class for each rule of the kernel, and notes for the readable proof.

Steps hold values, not text. `encoded` spells them out for a certificate, field by field, so a new kind of step is a
subclass in any module: set `rule`, and name the fields as the certificate does.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, ClassVar, TypeAlias

from rvc_verify.kernel.context import Context
from rvc_verify.kernel.functions import RELATIONS, Signs
from rvc_verify.kernel.spelling import spelt
from rvc_verify.kernel.values import Value
from rvc_verify.language import Comparison, Statement, Term, text


@dataclass(frozen=True)
class Applied:
    """The conclusion of a lemma, at some values of its variables."""

    links: Sequence[Comparison]  # of one chain
    point: Mapping[str, Value]


# What a note can show: a value, the signs of a value, two values with a relation between them, or the author's text.
Formula: TypeAlias = Value | tuple[Value, Signs] | tuple[Value, str, Value] | Term | Comparison | Applied

RELATION_NAMES = {signs: relation for relation, signs in RELATIONS.items()}
COMMENTARY = {"key": None}  # the metadata of a field that stays out of the certificate
spelling = lru_cache(maxsize=20_000)(spelt)


@dataclass(frozen=True)
class Step:
    """A field goes into the certificate under its own name, or under the `key` of its metadata."""

    rule: ClassVar[str]

    def cited(self) -> Iterable[str]:
        """The ids of the statements that this step uses itself, apart from its subproofs."""
        return ()


@dataclass(frozen=True)
class Note(Step):
    """A line of the readable proof, with {} in `words` for each formula. The kernel never sees it."""

    words: str
    formulas: Sequence[Formula]
    context: Context
    use: str | None = None  # the id of the lemma that the line applies
    within: Sequence[Step] = ()  # a subproof whose lines go under this one
    statement: Statement | None = None  # what is being proved, in whose terms the formulas are written
    again: str | None = None  # the words without the first formula, for when the line before ends with that


@dataclass(frozen=True)
class Suppose(Step):
    rule = "suppose"
    value: Value
    signs: Signs = field(metadata={"key": "relation"})
    steps: Sequence[Step]
    quiet: bool = field(default=False, metadata=COMMENTARY)  # a side condition, which the readable proof leaves out
    heading: Note | None = field(default=None, metadata=COMMENTARY)  # names the case, if this is one of several


@dataclass(frozen=True)
class Use(Step):
    rule = "use"
    id: str
    point: Mapping[str, Value] = field(metadata={"key": "with"})

    def cited(self) -> Iterable[str]:
        return (self.id,)


@dataclass(frozen=True)
class Arith(Step):
    rule = "arith"
    products: Sequence[Sequence[Value | Term]]  # a term can spell a power without expanding it


@dataclass(frozen=True)
class Rewrite(Step):
    rule = "rewrite"
    value: Value
    old: Value
    new: Value


@dataclass(frozen=True)
class Define(Step):
    rule = "define"
    name: str
    value: Value


@dataclass(frozen=True)
class MeanValue(Step):
    rule = "mean_value"
    name: str
    value: Value
    between: tuple[Value, Value]
    closed: Sequence[Step]
    interior: Sequence[Step]


@dataclass(frozen=True)
class Enclose(Step):
    rule = "enclose"
    value: Value
    box: Sequence[tuple[Value, Value, Value]]  # each coordinate with its two ends
    cuts: Sequence[int]


@dataclass(frozen=True)
class Termwise(Step):
    rule = "termwise"
    name: str
    products: Sequence[Sequence[Value]]
    steps: Sequence[Step]


@dataclass(frozen=True)
class SplitSum(Step):
    rule = "split_sum"
    value: Value
    middle: Value


@lru_cache(maxsize=100)
def field_names(kind: type) -> list[tuple[str, str]]:
    """The key in the certificate, and the name, of each field that goes there."""
    keyed = [(part.metadata.get("key", part.name), part.name) for part in fields(kind)]
    return [(key, name) for key, name in keyed if key is not None]


def certified_fields(step: Step) -> list[tuple[str, object]]:
    kind: type = type(step)
    return [(key, getattr(step, name)) for key, name in field_names(kind)]


def encoded(item: object) -> Any:
    """The JSON of a step, of a list of steps, or of a part of a step. Notes are left out."""
    match item:
        case Value():
            return spelling(item)
        case Suppose(steps=[*before, Suppose() as last]) if (last.value, last.signs) == (item.value, item.signs):
            return encoded(Suppose(item.value, item.signs, [*before, *last.steps]))  # supposing it again adds nothing
        case Step():
            return {"rule": item.rule} | {key: encoded(part) for key, part in certified_fields(item)}
        case list() | tuple():
            return [encoded(part) for part in item if not isinstance(part, Note)]
        case frozenset():
            return RELATION_NAMES[item]
        case Mapping():
            return {key: encoded(part) for key, part in item.items()}
        case str() | int() | None:
            return item
        case _ if isinstance(item, Term | Comparison):
            return text(item)
    raise TypeError(f"a certificate cannot hold a {type(item).__name__}")


def walk(item: object) -> Iterator[Step]:
    """Every step that the kernel will see, each before those of its subproofs."""
    match item:
        case Value() | Note():
            return
        case Step():
            yield item
            for _, part in certified_fields(item):
                yield from walk(part)
        case list() | tuple():
            for part in item:
                yield from walk(part)
        case Mapping():
            yield from walk(list(item.values()))


def used_ids(steps: Sequence[Step]) -> Iterator[str]:
    for step in walk(steps):
        yield from step.cited()
