"""Checks one claim, given the outcomes of those that it uses."""

import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from threading import Event, Semaphore

from rvc_verify.claims.audit.auditor import Audit, Auditor
from rvc_verify.claims.audit.objections import Objection
from rvc_verify.claims.certificates import Use, as_lemma, referring, use_steps
from rvc_verify.claims.definitions import as_met, why_unmet
from rvc_verify.claims.dependencies import BUNDLED, NAME, Task
from rvc_verify.claims.derivations import derivation
from rvc_verify.claims.fields import at
from rvc_verify.claims.gathering import Point, explore, requested
from rvc_verify.claims.model import Claim
from rvc_verify.claims.stored import stored_proof
from rvc_verify.decide.api import Abbreviation, Lemma, check_stored, check_witness, decide, unfinished
from rvc_verify.decide.result import ProofLine, Result
from rvc_verify.errors import SearchFault
from rvc_verify.evidence.records import Evidence
from rvc_verify.language import App, Statement, Var, chain_text, parse_term, text
from rvc_verify.language.terms import PLAIN
from rvc_verify.numeric.derived import Derivation
from rvc_verify.verdict import Verdict
from rvc_verify.workers import pool

SEARCHES = 2  # at a time, each in a worker process
MAX_CANDIDATES = 6
FALSE = (Verdict.REFUTED, Verdict.UNDEFINED)
# The tests that a claim asks for, the usual ones, and the points that seem to refute it.
Gathered = tuple[list[Evidence], list[Evidence], list[Point]]


class Contradiction(RuntimeError):
    """The kernel accepted both a proof from the axioms and a witness. That is a fault in the kernel or an axiom."""


@dataclass(frozen=True)
class Outcome:
    result: Result
    evidence: list[Evidence] = field(default_factory=list)
    derivations: list[Derivation] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)  # claims that its hints name, but that do not stand
    indicts: list[str] = field(default_factory=list)  # citations that prove it although it is false
    contradicted: bool = False  # by a test that the kernel cannot repeat
    audit: Audit = field(default_factory=Audit)
    # The result that the audit withheld. Later proofs may still use it, so that they are told of the same objection.
    withheld: Result | None = None
    conclusive: bool = False  # it is unknown for a reason that no further search would remove

    @property
    def usable(self) -> Result | None:
        return self.result if self.result.verdict.stands else self.withheld

    @property
    def is_open(self) -> bool:
        """Whether another search might settle the claim."""
        return self.result.verdict is Verdict.UNKNOWN and not self.conclusive

    def unknown(self, task: Task, why: str) -> "Outcome":
        return replace(self, result=unfinished(task.claim.statement, why), conclusive=True)


def abbreviations(claim: Claim) -> list[Abbreviation]:
    """The claim's uses of definitions, and then those of the definitions themselves that have parameters."""
    scope = claim.scope
    uses = scope.uses_in(claim.written_terms)
    found = [Abbreviation(use, scope.expand(use)) for use in uses]
    for name in dict.fromkeys(uses.values()):
        if parameters := scope.definitions[name].parameters:
            head = App(name, tuple(map(Var, parameters)), sort=PLAIN)
            found.append(Abbreviation(head, scope.expand(head, parameters), parameters))
    return found


class Examiner:
    """Safe to call from several threads. `outcomes` is the runner's, and grows."""

    def __init__(self, tasks: Mapping[str, Task], outcomes: Mapping[str, Outcome], timeout: float, digits: int) -> None:
        self.tasks, self.outcomes, self.timeout, self.digits = tasks, outcomes, timeout, digits
        self.names = {task.key: name for name, task in tasks.items()}
        self.auditor, self.searching, self.stopped = Auditor(tasks, timeout), Semaphore(SEARCHES), Event()
        # So the kernel runs each proof once in a run, and not once in each worker.
        self.accepted = pool.SharedTable("rvc_verify.kernel.certificate:ACCEPTED")
        self.gathered: dict[str, Gathered] = {}  # a claim may have several attempts

    def check(self, task: Task) -> Outcome:
        """A claim does not stand if a worker died in any part of its check, which might have refuted it.

        A citation has nothing but those checks, so it does not stand either if one was stopped at a limit.
        """
        if mend := task.claim.misreading:
            objection = Objection("misreading", f"{task.name} was not checked: {mend}.", [task.name])
            return Outcome(unfinished(task.claim.statement, objection.words), audit=Audit([objection]), conclusive=True)
        if task.claim.defines:
            with self.accepted.in_use():
                return self.check_definition(task)
        with self.accepted.in_use(), pool.deaths(pool.Stopped if task.claim.cite else pool.Died) as died:
            outcome = self.examine(task)
            if outcome.result.verdict.stands and not self.stopped.is_set():
                with at(task.claim.place), self.searching:
                    outcome = self.audited(task, outcome)
        if died and outcome.result.verdict not in FALSE:
            return replace(outcome.unknown(task, pool.sentence(died[0])), withheld=None)
        return outcome

    def check_definition(self, task: Task) -> Outcome:
        """It stands if it is proved of its symbols' examples. That it fails of them does not refute it."""
        hints, lemmas, unusable = self.equipment(task)
        met, tests = as_met(task.claim), requested(task.claim)
        with at(task.claim.place), self.searching:
            found = self.restored(task, met, lemmas) or decide(
                met, hints=hints, lemmas=lemmas, timeout=self.timeout, digits=self.digits, advise=False
            )
        if found.verdict is Verdict.PROVED and not found.under:
            contradicted = any(test["violations"] for test in tests)
            return Outcome(self.renamed(task, replace(found, links=[])), tests, [], unusable, [], contradicted)
        words = why_unmet(task.claim, found)
        audit = Audit([Objection("definition", words, [task.name])])
        return Outcome(unfinished(task.claim.statement, words), tests, audit=audit, conclusive=True)

    def restored(self, task: Task, statement: Statement, lemmas: Mapping[str, Lemma]) -> Result | None:
        if (proof := stored_proof(task)) is None:
            return None
        found = check_stored(statement, proof, lemmas, self.timeout)
        return found if found.verdict.stands else None

    def equipment(self, task: Task) -> tuple[list[str], dict[str, Lemma], list[str]]:
        """The hints that can be followed, the lemmas that they use, and the claims that do not stand."""
        usable = {name: result for name in task.needs if (result := self.outcomes[name].usable)}
        unusable = [name for name in task.needs if name not in usable]
        lemmas = {
            self.tasks[name].key: as_lemma(self.tasks[name], result, self.tasks) for name, result in usable.items()
        }
        known = {name for lemma in lemmas.values() for name in lemma.statement.symbols}
        known.update(task.claim.statement.symbols)
        lost = {name for need in unusable for name in self.tasks[need].claim.statement.symbols} - known
        hints = [hint for hint, name in task.hints if name not in unusable and lost.isdisjoint(NAME.findall(hint))]
        return hints, lemmas, unusable

    def examine(self, task: Task) -> Outcome:
        claim, statement = task.claim, task.claim.statement
        hints, lemmas, unusable = self.equipment(task)

        def attempt(statement: Statement) -> Result:
            if self.stopped.is_set():
                raise CancelledError
            if claim.cite:
                return self.test_citation(statement)
            found = self.restored(task, statement, lemmas) or decide(
                statement,
                hints=hints,
                lemmas=lemmas,
                timeout=self.timeout,
                digits=self.digits,
                advise=not task.repaired,
                brief=task.brief,
                abbreviations=abbreviations(claim),
            )
            return self.renamed(task, found)

        if task.name not in self.gathered:
            self.gathered[task.name] = requested(claim), *explore(statement)
        tests, evidence, candidates = self.gathered[task.name]
        indicts: list[str] = []
        with at(claim.place), self.searching:
            # The prover cannot enumerate classes, so a false claim about them would only use up its time.
            refutation = self.refutation(statement, candidates)
            result = refutation if refutation and statement.classes and not lemmas else attempt(statement)
            if refutation and result.verdict in (Verdict.PROVED, Verdict.CONDITIONAL, Verdict.VACUOUS):
                if not result.rests_on:
                    raise Contradiction(f"{claim.place} is {result.verdict}, yet false at {refutation.witness}")
                indicts = result.rests_on
            if refutation and (result is refutation or result.verdict not in FALSE):
                links = [replace(statement, show=(link,)) for link in statement.show] if statement.show[1:] else []
                verdicts = [self.refutation(link, explore(link)[1]) or attempt(link) for link in links]
                result = replace(refutation, links=verdicts)
            if result.verdict is Verdict.REFUTED and claim.if_false.within:
                result = self.refuted_within(task, result)
            asked = claim.derive if not self.stopped.is_set() else ()
            derivations = [derivation(claim, one, hints, lemmas, self.timeout) for one in asked]
        contradicted = result.verdict.stands and any(test["violations"] for test in tests)
        return Outcome(result, evidence + tests, derivations, unusable, indicts, contradicted)

    def refutation(self, statement: Statement, candidates: Sequence[Point]) -> Result | None:
        for point in candidates[:MAX_CANDIDATES]:
            result = check_witness(statement, point, timeout=self.timeout, digits=self.digits)
            if result.verdict in FALSE:
                return result
        return None

    def refuted_within(self, task: Task, result: Result) -> Result:
        """The same verdict, with a witness from the region where the author says that it matters, if there is one."""
        statement = task.claim.statement
        narrowed = replace(statement, assume=statement.assume + task.claim.if_false.within)
        found = self.refutation(narrowed, explore(narrowed)[1]) if statement.classes else None
        found = found or decide(narrowed, attempt_proof=False, advise=False, timeout=self.timeout)
        better = self.refutation(statement, [found.witness]) if found.witness else None
        if better is None or better.verdict is not Verdict.REFUTED or better.sides is None:
            return result

        def moved(old: Result) -> Result:
            return replace(old, witness=better.witness, sides=better.sides, certificate=better.certificate)

        failing = better.sides["link"]
        links = [moved(link) if link.claim == failing and link.witness else link for link in result.links]
        return replace(moved(result), links=links)

    def test_citation(self, statement: Statement) -> Result:
        found = None
        if not statement.symbols:
            found = decide(statement, attempt_proof=False, timeout=self.timeout, digits=self.digits)
        links = [Result(Verdict.CITED, text(link)) for link in statement.show] if statement.show[1:] else []
        if found is None or found.verdict is Verdict.UNKNOWN:
            return Result(Verdict.CITED, chain_text(statement.show), links=links)
        pairs = zip(found.links, links, strict=False)
        return replace(found, links=[cited if link.verdict is Verdict.UNKNOWN else link for link, cited in pairs])

    def citations_behind(self, name: str) -> list[str]:
        """A definition is among them only for a proof whose example does not meet it."""
        result, claim = self.outcomes[name].usable, self.tasks[name].claim
        return [name] if claim.cite or claim.defines else result.rests_on if result else []

    def definitions_behind(self, name: str) -> list[str]:
        result = self.outcomes[name].usable
        return result.under if result else []

    def name_of(self, key: str) -> str:
        return self.names.get(key) or (BUNDLED + key if key in self.tasks else key)

    def renamed(self, task: Task, result: Result) -> Result:
        """From the ids of a certificate to those of the report, and from lemmas proved elsewhere to their citations."""
        uses = [self.name_of(key) for key in result.uses]
        unproved = [self.names[key] for key in result.rests_on]
        cited = {name for lemma in unproved for name in self.citations_behind(lemma)}
        defined = {name for lemma in unproved for name in self.definitions_behind(lemma)}
        defined |= {self.names[key] for key in result.under}
        terms = (result.certificate or {}).get("interpretation", {})
        is_met = all(self.tasks[name].interpretation.items() <= terms.items() for name in defined)
        rests_on, under = (sorted(cited), sorted(defined)) if is_met else (sorted(cited | defined), [])
        verdict = Verdict.PROVED if result.verdict is Verdict.CONDITIONAL and not rests_on else result.verdict
        elsewhere = {self.tasks[name].key: name for name in unproved if self.citations_behind(name) != [name]}
        certificate = result.certificate and referring(result.certificate, task.name, elsewhere)
        links = [self.renamed(task, link) for link in result.links]
        result = replace(result, verdict=verdict, rests_on=rests_on, under=under, uses=uses)
        proof = [self.renamed_line(line) for line in result.proof]
        return replace(result, links=links, certificate=certificate, proof=proof)

    def renamed_line(self, line: ProofLine) -> ProofLine:
        key = line.get("use", "")
        name = self.name_of(key)
        return line if name == key else {**line, "use": name, "words": line["words"].replace(key, name, 1)}

    def is_believed(self, name: str) -> bool:
        return bool(self.citations_behind(name)) and not self.tasks[name].claim.defines

    def uses(self, task: Task, result: Result) -> list[Use]:
        """The claims that the proof used directly, with the values that it gave their variables."""
        statements = [self.tasks[name].claim.statement for name in (task.name, *task.needs)]
        symbols = {name: symbol for statement in statements for name, symbol in statement.symbols.items()}
        functions = task.claim.statement.functions
        return [
            (self.names[key], {name: parse_term(value, symbols, functions) for name, value in values.items()})
            for key, values in use_steps((result.certificate or {}).get("steps"))
            if self.names.get(key) in task.needs and self.is_believed(self.names[key])
        ]

    def audited(self, task: Task, outcome: Outcome) -> Outcome:
        result = outcome.result
        try:
            if task.claim.cite:
                audit = self.auditor.citation(task)
            else:
                uses = self.uses(task, result)
                behind = {name: self.citations_behind(name) for name, _ in uses}
                audit = self.auditor.claim(task, uses, behind, {name: self.outcomes[name].audit for name in behind})
        except pool.Stopped as error:
            return outcome.unknown(task, f"The citations were not checked: {error}.")
        except pool.Crashed as error:
            warnings.warn(f"the check of citations was stopped by a fault in rvc_verify:\n{error}", SearchFault, 1)
            return outcome.unknown(task, "The citations were not checked, because of a fault in rvc_verify.")
        if audit.failures:
            return replace(outcome.unknown(task, audit.failures[0].words), audit=audit, withheld=result)
        return replace(outcome, result=audit.vacuous or result, audit=audit)
