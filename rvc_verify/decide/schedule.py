"""Shares the time between the refuter and the prover, and has the kernel judge whatever either finds."""

import hashlib
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from math import inf
from typing import Any

from rvc_verify.decide import witnesses
from rvc_verify.decide.certify import Json, certificate, interpretation_of, is_readable, proof_parts, result_of
from rvc_verify.decide.constants import Constants
from rvc_verify.decide.result import Result
from rvc_verify.decide.totals import bounds_partial_sums
from rvc_verify.kernel import Malformed, Rejected, replay
from rvc_verify.kernel.certificate import SELF
from rvc_verify.kernel.values import Value
from rvc_verify.language import Comparison, Statement, Term, chain_text, operations, text
from rvc_verify.language.hints import Hint
from rvc_verify.prover.algebra.polynomials import coordinates
from rvc_verify.prover.algebra.simplify import simplify
from rvc_verify.prover.deepening import new_search
from rvc_verify.prover.explain import explain, written
from rvc_verify.prover.hint_runner import Script, contradiction, inductions
from rvc_verify.prover.lemmas.library import Lemma, library
from rvc_verify.prover.state import Exhausted, Proof, Search, Stuck
from rvc_verify.prover.steps import encoded
from rvc_verify.prover.wording.vocabulary import Abbreviation
from rvc_verify.refuter import Refuter
from rvc_verify.refuter.models import ModelSearch, has_small_models
from rvc_verify.refuter.totals import TotalsSearch, has_totals
from rvc_verify.verdict import Verdict

MAX_BUDGET = 9
# Before each of the refuter's efforts 1 and 2, the prover may do this much work, in at most this share of the time.
TURNS = ((400, 0.15), (4000, 0.75))
GLANCE_WORK = 80  # most true claims need no more, which takes less time than the refuter's first effort
OPAQUE = ("Sum", "factorial", "binomial", "floor", "ceil")
LAST_SHARE = 0.93  # the rest is for the kernel
CLOSED_FORM_WORK = 600
REPAIR_WORK = 500  # for the proof of one guessed repair


@dataclass
class Attempt:
    statement: Statement
    deadline: float
    hints: Sequence[Hint] = ()
    lemmas: Mapping[str, Lemma] = field(default_factory=dict)
    digits: int = 15
    brief: bool = False  # stop after the first turn
    abbreviations: tuple[Abbreviation, ...] = ()  # the author's definitions, for the wording
    budget: int = 1
    is_summarised: bool = False
    has_had_a_turn: bool = False
    faults: list[str] = field(default_factory=list)  # the tracebacks of crashes; attempts made from this one share it

    @cached_property
    def constants(self) -> Constants | None:
        return Constants(self) if self.statement.constants else None

    @property
    def is_spent(self) -> bool:
        return self.budget > MAX_BUDGET

    @cached_property
    def search(self) -> Search:
        given = {name: lemma.statement for name, lemma in self.lemmas.items()}
        return new_search(library() | given | {SELF: self.statement}, self.deadline)

    @cached_property
    def refuter(self) -> Refuter | None:
        return (
            Refuter(self.statement)
            if self.statement.is_scalar and not (self.statement.classes or self.statement.symbols)
            else None
        )

    @cached_property
    def models(self) -> ModelSearch | TotalsSearch | None:
        if has_small_models(self.statement):
            return ModelSearch(self.statement)
        return TotalsSearch(self.statement) if has_totals(self.statement) and not self.statement.symbols else None

    @cached_property
    def is_richer(self) -> bool:
        """Whether the claim, or else one of its hints, is beyond the scalar prover."""
        used = [self.search.statements.get(hint.name) for hint in self.hints if hint.kind == "use"]
        statements = [self.statement, *used]
        return not all(each and each.is_scalar for each in statements) or not all(h.is_scalar for h in self.hints)

    @cached_property
    def scripts(self) -> list[Script]:
        scripts: list[Script] = []
        if not self.is_richer:
            ways = [self.hints] if self.hints else [(), *inductions(self.statement)]
            scripts += [Script(self.statement, hints) for hints in ways]
        if self.is_richer or (not self.hints and bounds_partial_sums(self.statement)):
            from rvc_verify.prover.richer import script  # a scalar claim does not wait for it to load

            scripts.insert(1, script.Script(self.statement, self.hints))
        return scripts

    @cached_property
    def example(self) -> Json | None:
        """With the definitions of symbols met too, if that can be; else they count as citations."""
        now = time.monotonic()
        until = now + (self.deadline - now) / 3
        terms = interpretation_of(self.lemmas)
        if terms and (found := witnesses.interpreted_example(self.statement, terms, until)):
            return found
        passed = map(in_text, islice(self.refuter.passed(), 1)) if self.refuter else ()
        return witnesses.example(self.statement, until, passed)

    def result(self, verdict: Verdict, **parts: Any) -> Result:
        return Result(verdict, chain_text(self.statement.show), **parts)

    def at(self, point: Mapping[str, str]) -> Result | None:
        with suppress(Exhausted):
            if found := witnesses.witnessed(self.statement, point, self.deadline):
                shown = witnesses.sides(self.statement, *found, self.digits)
                return self.result(found[1].verdict, witness=found[1].witness, sides=shown, certificate=found[0])
        return None

    def again(self, found: Result) -> Result | None:
        """Try the witness of a statement with the same assumptions: one link of this one, or this with constants."""
        assert found.certificate
        statement, point = self.statement, dict(found.certificate["point"])
        drawn = {key for law in found.certificate.get("laws") or () for key in law["of"]}
        for name in sorted(set(statement.names) - drawn - statement.constants):
            point.setdefault(name, "{0}" if name in statement.classes else "0" if name in statement.vectors else "1")
        links = [text(link) for link in statement.show]
        link = links.index(found.claim) if found.claim in links else found.certificate["link"]
        whole = found.certificate | statement.to_json() | {"point": point, "link": link}
        with suppress(Rejected):
            judgement = replay(whole)
            sides = found.sides if found.claim in links else witnesses.sides(statement, whole, judgement, self.digits)
            return self.result(judgement.verdict, witness=judgement.witness, sides=sides, certificate=whole)
        return None

    def refute(self, effort: int) -> Result | None:
        if self.constants:
            return self.constants.refute(effort)
        for model in self.models.candidates(effort, self.deadline) if self.models else ():
            if result := self.at(model):
                return result
        if self.refuter and not self.statement.names:
            return self.at({}) if effort == 0 else None
        for point in self.refuter.candidates(effort, self.deadline) if self.refuter else ():
            if result := self.at(in_text(point)):
                return result
        return None

    def judged(self, kind: str, proof: Proof, induction: str | None = None) -> Result:
        parts = proof_parts(proof.steps, induction, self.lemmas)
        if kind == "proof":
            parts = witnesses.with_example(parts, self.example or {})
        found = result_of(certificate(self.statement, kind, **parts), chain_text(self.statement.show))
        return replace(found, proof=explain(proof.steps, self.abbreviations))

    def glance(self, until: float) -> Result | None:
        """For a plain scalar claim: the refuter's first few points, and then a short try at a direct proof."""
        statement = self.statement
        if self.refuter is None or self.hints or self.constants or not (statement.is_scalar and statement.names):
            return None
        # The prover's own samples soon stop it on a false claim, unless that has terms which they cannot look into.
        hasty = operations(*statement.sides).isdisjoint(OPAQUE)
        for point in self.refuter.obvious(self.deadline, hasty):
            if result := self.at(in_text(point)):
                return result
        self.search.allowance, self.search.deadline = self.search.work + GLANCE_WORK, until
        with suppress(Exhausted):
            proof = tried(lambda: self.scripts[0].run(self.search, 1))
            if proof is not None and not proof.context.absurd and self.refuter.failures.inside and self.example:
                return self.judged("proof", proof)
        return None

    def contradiction(self, budget: int) -> Proof:
        if self.statement.is_scalar:
            return contradiction(self.statement, self.search, budget)
        from rvc_verify.prover.richer import vacuity

        return vacuity.contradiction(self.statement, self.search, budget)

    def prove(self, allowance: float, until: float) -> Result | None:
        """Goes on from the budget that the last call reached."""
        self.search.allowance, self.search.deadline = allowance, until
        with suppress(Exhausted):
            if self.budget == 1 and (proof := tried(lambda: self.contradiction(0))):
                return self.judged("contradiction", proof)
            if self.constants:
                return self.constants.prove(allowance, until)
            example = self.example
            if example and self.has_had_a_turn and bounds_partial_sums(self.statement):
                self.summarise()  # a search for the whole series could go on for long
            self.has_had_a_turn = True
            while not self.is_spent:
                if example is None and (proof := tried(lambda: self.contradiction(self.budget))):
                    return self.judged("contradiction", proof)
                options = [partial(self.run, script) for script in self.scripts if example]
                choice = self.budget, len(options)
                if result := options[0]() if len(options) == 1 else self.search.first(options, choice):
                    return result
                if example:
                    self.summarise()
                self.budget += 1
        return None

    def summarise(self) -> None:
        """Once, prove closed forms for the claim's sums, and put first a script that uses them."""
        is_plain = not (self.is_richer or self.scripts[0].hints)
        if self.is_summarised or not is_plain or "Sum" not in operations_in(self.statement.show):
            return
        self.is_summarised = True
        from rvc_verify.prover.lemmas.closed_forms import closed_forms  # SymPy is slow to load

        found: dict[str, Lemma] = {}
        for lemma in closed_forms(self.statement):
            other = Attempt(lemma, self.deadline, faults=self.faults)
            other.scripts = other.scripts[1:]  # by induction
            result = other.prove(CLOSED_FORM_WORK, self.deadline) if other.scripts and not other.refute(0) else None
            if result and result.verdict.stands:
                # Named by what it says, since the lemmas of several claims may meet in one certificate.
                digest = hashlib.sha256(str(lemma.to_json()).encode()).hexdigest()
                found[f"closed-form-{digest[:8]}"] = Lemma(lemma, result.certificate)
        if found:
            self.lemmas = {**self.lemmas, **found}
            self.search.statements = {**self.search.statements, **{key: found[key].statement for key in found}}
            cases = [Hint("cases", links=lemma.statement.assume[-1:]) for lemma in found.values()]
            self.scripts.insert(0, Script(self.statement, [*cases, *(Hint("use", name) for name in found)]))

    def run(self, script: Script) -> Result | None:
        before = self.search.work
        proof = tried(lambda: script.run(self.search, self.budget))
        if proof is None:
            return None
        work = self.search.work - before
        for name in dict.fromkeys(hint.name for hint in script.hints if self.is_doubtful(hint, script)):
            # Do without each unproved claim that the hints name but the proof does not need.
            fewer = type(script)(
                self.statement, [hint for hint in script.hints if (hint.kind, hint.name) != ("use", name)]
            )
            self.search.allowance, self.search.deadline = self.search.work + work + 20, self.deadline
            with suppress(Exhausted):
                if shorter := tried(partial(fewer.run, self.search, self.budget)):
                    script, proof = fewer, shorter
        try:
            return self.judged("proof", proof, script.induction)
        except Malformed:
            if is_readable(encoded(proof.steps)):
                raise
            return None  # too long to be written down; a shorter proof may yet be found

    def is_doubtful(self, hint: Hint, script: Script) -> bool:
        """Whether a hint uses an unproved claim, which is not the only fact about one of the goal's symbols."""
        lemma = self.lemmas.get(hint.name) if hint.kind == "use" and hint in script.worked else None
        if lemma is None or lemma.stands_alone:
            return False
        if lemma.certificate and all("steps" in entry for entry in lemma.certificate["lemmas"]):
            return False
        others = [self.lemmas[h.name].statement for h in script.hints if h.name in self.lemmas and h.name != hint.name]
        covered = operations_in([*self.statement.assume, *(link for other in others for link in other.show)])
        shared = operations_in(lemma.statement.show) & operations_in(self.statement.show) & set(self.statement.symbols)
        return shared <= covered

    def unknown(self, proving: bool) -> Result:
        if self.constants:
            return self.constants.unknown(proving)
        searcher = self.refuter or self.models
        summary = searcher.summary() if searcher else {"searched": "", "slack": None}
        script, goal, given = next(script for script in self.scripts if script.hints in ((), self.hints)), None, []
        ended = "ran out of ideas" if self.is_spent else "ran out of time"
        searched = f" The search for a proof {ended} after {self.search.work:,} steps." * proving
        if proving and self.example is None:
            searched = " Found no point that meets the assumptions, and no proof that there is none."
        elif script.remaining:
            proof, (value, signs) = script.remaining
            self.search.allowance, self.search.deadline = self.search.work + 30, inf
            write = partial(written, context=proof.context, statement=self.statement, abbreviations=self.abbreviations)
            goal = write((simplified(proof, value), signs))
            related = proof.related(coordinates(simplified(proof, value)))[1]
            given = [write(fact) for fact in related]
        failed = [str(hint) for hint in script.hints if hint in script.failed - script.worked]
        if self.faults:
            searched += f" Part of the search was stopped by a fault, {self.faults[-1].splitlines()[-1]:.200}."
        stuck = {"searched": f"{summary['searched']}{searched}".strip(), "slack": summary["slack"]}
        return self.result(Verdict.UNKNOWN, stuck=stuck | {"goal": goal, "given": given, "failed_hints": failed})

    def decide(self, proving: bool) -> Result:
        start = time.monotonic()
        for effort, (allowance, share) in enumerate((*TURNS, (inf, LAST_SHARE))):
            until = start + (self.deadline - start) * share
            stages = [partial(self.refute, effort), *[partial(self.prove, allowance, until)] * proving]
            if proving and effort == 0:
                stages.insert(0, partial(self.glance, until))
            for stage in stages:
                try:
                    if result := stage():
                        return result
                except Exception:  # the other half of the search may still settle the claim
                    self.faults.append(traceback.format_exc())
            if self.brief or (not proving and effort == 1):
                break
        return self.unknown(proving)


def in_text(point: Mapping[str, Term]) -> dict[str, str]:
    return {name: text(term) for name, term in point.items()}


def operations_in(links: Sequence[Comparison]) -> set[str]:
    return operations(*(side for link in links for side in (link.left, link.right)))


def tried(run: Callable[[], Proof]) -> Proof | None:
    with suppress(Stuck, Rejected):
        return run()
    return None


def simplified(proof: Proof, value: Value) -> Value:
    with suppress(Exhausted, Stuck, Rejected):  # a richer goal is left in the author's terms
        return simplify(proof.fork(budget=0), value) if type(proof) is Proof else value
    return value


def decide_links(attempt: Attempt, proving: bool) -> list[Result]:
    """Each link gets its share of the time; those that it did not suffice for share what the others left."""
    results: dict[Comparison, Result] = {}
    waiting = list(dict.fromkeys(attempt.statement.show))
    for _ in range(2 if proving and not attempt.brief else 1):
        for i, link in enumerate(waiting):
            now = time.monotonic()
            share = now + (attempt.deadline - now) / (len(waiting) - i + 0.2)
            alone = replace(attempt, statement=replace(attempt.statement, show=(link,)), deadline=share)
            alone.search.goals = attempt.search.goals  # so the proof of the whole chain finds its parts ready
            results[link] = alone.decide(proving)
            alone.search.allowance, alone.search.deadline = inf, attempt.deadline  # its unfinished moves live on
        waiting = [link for link in waiting if results[link].verdict == Verdict.UNKNOWN]
    return [results[link] for link in attempt.statement.show]


def decide(attempt: Attempt, proving: bool) -> Result:
    """A chain gets a verdict for each link, and for the whole a certificate of its own."""
    statement = attempt.statement
    if len(statement.show) == 1:
        return attempt.decide(proving)
    links = decide_links(attempt, proving)
    whole = None
    for link_result in sorted(links, key=lambda result: result.verdict != Verdict.REFUTED):
        if link_result.witness is not None and whole is None and not statement.symbols:
            whole = attempt.again(link_result)
    settled = all(link.verdict != Verdict.UNKNOWN for link in links)
    # With symbols the chain has no witness of its own, and a false citation could prove it over a link that has one.
    proving = proving and all(link.witness is None for link in links)
    if whole is None and proving and (settled or attempt.scripts[0].induction):
        whole = attempt.prove(inf, attempt.deadline) if settled or not attempt.brief else None
    if whole is not None and whole.verdict.stands:
        links = [link if link.verdict.stands else replace(whole, claim=link.claim) for link in links]
    stuck = next((link.stuck for link in links if link.stuck), None)
    return replace(
        whole or (attempt.result(Verdict.UNKNOWN, stuck=stuck) if stuck else attempt.unknown(proving)), links=links
    )


def answers(attempt: Attempt, proving: bool, advising: bool) -> Iterator[Result]:
    """The verdict, and then the same with advice, which may not be ready in time."""
    yield (result := replace(decide(attempt, proving), faults=attempt.faults))
    if advising and result.witness is not None:
        from rvc_verify.decide.repairs import advise

        def proves(statement: Statement) -> bool:
            found = Attempt(statement, attempt.deadline).prove(REPAIR_WORK, attempt.deadline)
            return found is not None and found.verdict == Verdict.PROVED

        yield replace(result, advice=advise(attempt.statement, result.witness, proves, attempt.deadline))
