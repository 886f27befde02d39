"""Statements with unnamed constants. A proof gives values that work; a refutation defeats all values at once."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice, product
from typing import TYPE_CHECKING

from rvc_verify.decide.certify import result_of
from rvc_verify.decide.result import Result, standstill
from rvc_verify.language import chain_text, parse_term, substitute, text
from rvc_verify.language.formulas import Comparison
from rvc_verify.language.terms import Term
from rvc_verify.numeric.evaluator import NoValue, evaluate, holds
from rvc_verify.refuter.growth import GrowingPoints, scaled_points
from rvc_verify.verdict import Verdict

if TYPE_CHECKING:
    from rvc_verify.decide.schedule import Attempt

LARGE, SMALL = ("1", "2", "4", "10", "100", "10000", "10**9"), ("1/2", "1/4", "1/10", "1/100", "1/10000", "1/10**9")
MIXED = ("1", "10", "1/10", "1000", "1/1000")  # for several constants that pull different ways
EXTREMES = ("1000", "1/1000")
MAX_GENERALISED = 2
MAX_TRIED = 40  # sets of values
MAX_SURVIVORS = 3  # a looser value is often easier to prove than the first that seems to work
FIRST_TURN, TURN_GROWTH = 400, 3  # work for each survivor
POINT_WORK = (2_000, 40_000, 150_000)  # comparisons, up to and including each effort
POINTS_TRIED = (1, 3, 8)  # likewise, the points that go to the prover


def value_sets(names: list[str]) -> Iterator[dict[str, Term]]:
    alike = [(value,) * len(names) for value in (*LARGE, *SMALL)]
    for values in islice(dict.fromkeys([*alike, *islice(product(MIXED, repeat=len(names)), MAX_TRIED)]), MAX_TRIED):
        yield dict(zip(names, map(parse_term, values), strict=True))


@dataclass
class Trial:
    """The statement with one set of values for its constants."""

    values: dict[str, Term]
    attempt: "Attempt"


@dataclass
class Constants:
    attempt: "Attempt"
    survivors: list[Trial] = field(default_factory=list)  # not refuted so far
    refutations: list[Result] = field(default_factory=list)  # of the others
    points_tried: int = 0

    @cached_property
    def untried(self) -> Iterator[dict[str, Term]]:
        return value_sets(sorted(self.attempt.statement.constants))

    @cached_property
    def points(self) -> GrowingPoints | None:
        plain = self.trial(next(value_sets(sorted(self.attempt.statement.constants)))).attempt.statement
        return (
            GrowingPoints(self.attempt.statement) if plain.is_scalar and not (plain.classes or plain.symbols) else None
        )

    def trial(self, values: dict[str, Term]) -> Trial:
        hints = [
            replace(
                hint,
                links=tuple(link.substitute(values) for link in hint.links),
                values=tuple((key, substitute(term, values)) for key, term in hint.values),
            )
            for hint in self.attempt.hints
        ]
        statement = self.attempt.statement.with_constants(values)
        return Trial(values, replace(self.attempt, statement=statement, hints=hints, budget=1))

    def is_refuted(self, trial: Trial, effort: int) -> bool:
        if any(fails_at(trial.attempt, result) for result in self.refutations):
            return True
        if result := trial.attempt.refute(effort):
            self.refutations.append(result)
        return result is not None

    def sift(self, effort: int) -> None:
        self.survivors = [trial for trial in self.survivors if not self.is_refuted(trial, effort)]
        while len(self.survivors) < (MAX_SURVIVORS if effort else 1) and (values := next(self.untried, None)):
            if not self.is_refuted(trial := self.trial(values), 0):
                self.survivors.append(trial)

    def refute(self, effort: int) -> Result | None:
        for point in self.points.candidates(POINT_WORK[effort]) if self.points else ():
            self.points_tried += 1
            if result := self.attempt.at({name: text(term) for name, term in point.items()}):
                return result
            if self.points_tried >= POINTS_TRIED[effort]:
                break
        known = len(self.refutations)
        self.sift(min(effort, 1))
        for found in self.refutations[known:][:MAX_GENERALISED]:
            if result := self.generalised(found):
                return result
        return None

    def generalised(self, found: Result) -> Result | None:
        """A witness against one set of values may defeat all: as it is, or with numbers that move with them."""
        if result := self.attempt.again(found):
            return result
        if self.points or not found.witness:
            return None
        names = sorted(self.attempt.statement.constants)
        extremes = [(value, self.trial(dict.fromkeys(names, parse_term(value))).attempt) for value in EXTREMES]
        for point in scaled_points(self.attempt.statement, found.witness):
            if all(attempt.at(point(dict.fromkeys(names, f"({value})"))) for value, attempt in extremes):
                return self.attempt.at(point({name: name for name in names}))
        return None

    def prove(self, allowance: float, until: float) -> Result | None:
        """The survivors take turns, with ever more work each."""
        self.sift(0)
        for turn in count():
            work = min(FIRST_TURN * TURN_GROWTH**turn, allowance)
            for trial in list(self.survivors):
                found = trial.attempt.prove(work, until)
                if found and found.verdict.stands:
                    return self.with_values(found, trial.values)
                if found:  # with these values the assumptions cannot be met
                    self.survivors.remove(trial)
                    self.sift(0)
            if work == allowance or time.monotonic() > until or all(other.attempt.is_spent for other in self.survivors):
                break
        return None

    def with_values(self, found: Result, values: dict[str, Term]) -> Result:
        assert found.certificate
        texts = {name: text(term) for name, term in values.items()}
        certificate = found.certificate | self.attempt.statement.to_json() | {"constant_values": texts}
        return replace(result_of(certificate, chain_text(self.attempt.statement.show)), proof=found.proof)

    def unknown(self, proving: bool) -> Result:
        if not self.survivors:
            searched = (
                "The values that were tried for the constants all fail, but no witness was shown to defeat every value."
            )
            return self.attempt.result(Verdict.UNKNOWN, stuck=standstill(searched))
        trial = self.survivors[0]
        stuck = trial.attempt.unknown(proving).stuck
        assert stuck
        values = ", ".join(f"{name} = {text(term)}" for name, term in trial.values.items())
        return self.attempt.result(Verdict.UNKNOWN, stuck=stuck | {"searched": f"With {values}: {stuck['searched']}"})


def fails_at(attempt: "Attempt", refutation: Result) -> bool:
    """Whether the witness against other values of the constants seems to refute these as well."""
    statement = attempt.statement
    if not statement.is_scalar or statement.classes or not refutation.witness:
        return False
    with suppress(NoValue):
        point = {name: evaluate(parse_term(source)) for name, source in refutation.witness.items()}

        def all_hold(links: tuple[Comparison, ...]) -> bool:
            return all(holds(link, point) for link in links)

        return all_hold(statement.assume) and not all_hold(statement.show)
    return False
