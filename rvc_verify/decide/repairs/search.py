"""Ranks the edits that pass the screen, and has the kernel prove them."""

import time
from bisect import insort
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from rvc_verify.decide.repairs import slips, thresholds
from rvc_verify.decide.repairs.edits import SLIPS, Edit, Kind, Repair, edited
from rvc_verify.decide.repairs.screen import LOOK, SCRUTINY, NumberScreen, Screen, screen_for
from rvc_verify.decide.restating import restates
from rvc_verify.decide.schedule import Attempt
from rvc_verify.decide.trees import head, sides
from rvc_verify.errors import InputError
from rvc_verify.language import (
    Binder,
    Comparison,
    Num,
    Statement,
    Term,
    chain_text,
    children,
    free_names,
    misreading,
    subterms,
    text,
)
from rvc_verify.refuter.probe import Stop
from rvc_verify.verdict import Verdict

Proves = Callable[[Statement], bool]  # whether the kernel accepted a proof

PROOF_WORK = 500  # the prover's, on one guess
OPPOSITE = {"<=": ">=", ">=": "<="}
MAX_EDITS = 1_500  # the smallest are tried
MAX_SURVIVORS = 8  # of the screen
MAX_FAILED_PROOFS, TOTAL_FAILED_PROOFS = 2, 4  # of one kind of guess, and of all


def kernel_proves(deadline: float, work: int = PROOF_WORK) -> Proves:
    def proves(statement: Statement) -> bool:
        found = Attempt(statement, deadline).prove(work, deadline)
        return found is not None and found.verdict is Verdict.PROVED

    return proves


def operands(term: Term, op: str) -> set[Term]:
    return set[Term]().union(*(operands(part, op) for part in children(term))) if head(term) == op else {term}


def cancellations(statement: Statement) -> int:
    """An edit that makes 2*x/x, x + 1 - x, x <= x or a sum without its index has only emptied the claim."""
    count = sum(link.left == link.right and link.op != "==" for link in statement.show)
    for part in (part for side in sides(*statement.show) for part in subterms(side)):
        count += isinstance(part, Binder) and part.index not in free_names(part.body)
        if inverse := {"-": "+", "/": "*"}.get(head(part)):
            first, second = (operands(child, inverse) for child in children(part))
            count += any(map(free_names, first & second))
    return count


def candidates(statement: Statement, kinds: Collection[Kind]) -> Iterator[Repair]:
    """The smallest first."""
    found: list[tuple[Edit, Statement | tuple[int, ...]]] = [(edit, path) for path, edit in slips.slips(statement)]
    found += slips.relations(statement)
    found += slips.signs_assumed(statement) if "hypothesis" in kinds else []
    wanted = sorted((pair for pair in found if pair[0].kind in kinds), key=lambda pair: pair[0].size)
    seen, cancelled = {statement}, cancellations(statement)
    for edit, result in wanted[:MAX_EDITS]:
        try:
            mended = result if isinstance(result, Statement) else edited(statement, result, edit.new)  # type: ignore[arg-type]
        except InputError:  # ill-sorted
            continue
        if mended not in seen and cancellations(mended) <= cancelled:
            seen.add(mended)
            yield Repair(edit, mended)


def is_restatement(repair: Repair) -> bool:
    """A hypothesis that only says the claim again, or that with T >= 1 leaves only T == 1, is no repair."""
    new = repair.edit.new
    if repair.edit.kind != "hypothesis" or not isinstance(new, Comparison):
        return False
    opposite = {Comparison(new.right, new.op, new.left), Comparison(new.left, OPPOSITE.get(new.op, ""), new.right)}
    return not opposite.isdisjoint(repair.statement.assume) or any(restates(new, c) for c in repair.statement.show)


def is_crude(repair: Repair) -> bool:
    """Many a false bound is true with a side negated, or with 1 added to it. That tells nothing unless it is tight."""
    adds_one = repair.edit.kind == "numeral" and not isinstance(repair.edit.old, Num)
    return not repair.tight and (repair.edit.kind == "sign" or adds_one)


def measured(repair: Repair, screen: Screen) -> Repair:
    """With how closely the mended link fits. A hypothesis changes no side, and so adds no slack."""
    changed = tuple(link for link in repair.statement.show if link not in screen.statement.show)
    if not changed:
        return replace(repair, tight=True)
    mended = replace(repair.statement, show=changed[:2])
    return replace(repair, tight=screen.is_tight(repair.statement), slack=screen.slack(mended))


def survivors(screen: Screen, kinds: Collection[Kind]) -> Iterator[Repair]:
    """By rank. No rank is below its edit's size, so a survivor is handed out once the sizes have passed its rank."""
    waiting: list[Repair] = []
    with suppress(Stop):
        for repair in candidates(screen.statement, kinds):
            while waiting and waiting[0].rank <= repair.edit.size:
                yield waiting.pop(0)
            is_idle = screen.fails(repair.statement, LOOK) is not False or is_restatement(repair)
            if not is_idle and not misreading(repair.statement):
                insort(waiting, measured(repair, screen), key=lambda other: other.rank)
    screen.renew()
    yield from waiting


def ranked(screen: Screen, kinds: Collection[Kind]) -> Iterator[Repair]:
    """The edits that seem to mend the claim, the likeliest first."""
    for repair in islice(survivors(screen, kinds), MAX_SURVIVORS):
        if not isinstance(screen, NumberScreen) or screen.fails(repair.statement, SCRUTINY) is False:
            yield repair


def until_stopped(guesses: Iterable[Repair]) -> Iterator[Repair]:
    with suppress(Stop):
        yield from guesses


def plausible(
    statement: Statement, witness: Mapping[str, str], deadline: float, kinds: Collection[Kind] = SLIPS
) -> Iterator[Repair]:
    """The repairs for which no counterexample was found, the likeliest first. None of them is proved."""
    screen = screen_for(statement, witness, deadline)
    yield from until_stopped(ranked(screen, kinds))
    if isinstance(screen, NumberScreen):
        for kind, guesses in ("constant", thresholds.best_constants), ("hypothesis", thresholds.regions):
            screen.renew()
            yield from until_stopped(guesses(screen) if kind in kinds else ())


class Prover:
    """Gives up after a few failures: where those could not be proved, neither will the rest."""

    def __init__(self, proves: Proves, deadline: float) -> None:
        self.proves, self.deadline = proves, deadline
        self.failed: list[Statement] = []

    def proved(self, guesses: Iterable[Repair], patience: int = MAX_FAILED_PROOFS) -> Iterator[Repair]:
        limit = min(len(self.failed) + patience, TOTAL_FAILED_PROOFS)
        untried = (guess for guess in until_stopped(guesses) if guess.statement not in self.failed)
        while len(self.failed) < limit and time.monotonic() < self.deadline and (guess := next(untried, None)):
            if self.proves(guess.statement):
                yield guess
            else:
                self.failed.append(guess.statement)


def repairs(
    statement: Statement,
    witness: Mapping[str, str],
    proves: Proves,
    deadline: float,
    kinds: Collection[Kind] = SLIPS,
    most: int = 1,
) -> list[Repair]:
    """The smallest edits of these kinds that make a refuted statement provable."""
    guesses = plausible(statement, witness, deadline, kinds)
    return list(islice(Prover(proves, deadline).proved(guesses, TOTAL_FAILED_PROOFS), most))


def offered(statement: Statement, witness: Mapping[str, str], proves: Proves, deadline: float) -> list[Repair]:
    """What `prove` shows: a change to the claim, and a hypothesis under which it holds as it stands."""
    screen, prover = screen_for(statement, witness, deadline), Prover(proves, deadline)

    def first(guesses: Iterable[Repair]) -> list[Repair]:
        screen.renew()
        return list(islice(prover.proved(guesses), 1))

    def keeps_variables(repair: Repair) -> bool:
        """sqrt(d/n) <= eps is not mended by putting d for eps."""
        return set(free_names(*sides(*statement.show))) <= set(free_names(*sides(*repair.statement.show)))

    edits = filter(keeps_variables, until_stopped(ranked(screen, SLIPS)))
    best = [repair for repair in islice(edits, 1) if not is_crude(repair)]  # those after a crude one are no better
    changes = first(repair for repair in chain(best, edits) if repair.tight) if best and best[0].tight else []
    if changes and changes[0].edit.kind == "relation":  # only the tie was at fault
        return changes
    if not isinstance(screen, NumberScreen):
        return (changes or first(best)) + first(ranked(screen, ["hypothesis"]))
    if not changes and (constant := first(thresholds.best_constants(screen, plain=False))):
        return constant
    hypotheses = first(repair for repair in thresholds.regions(screen) if not is_restatement(repair))
    if not changes and not hypotheses:
        changes = first(thresholds.best_constants(screen, plain=True)) or first(best)
    return sorted(changes + hypotheses, key=lambda repair: repair.rank)


def sentence(repair: Repair, statement: Statement) -> str:
    edit = repair.edit
    if edit.kind == "hypothesis":
        return f"true {edit.words}"
    changed = [link for link in repair.statement.show if link not in statement.show]
    if edit.kind not in ("relation", "constant"):
        return f"{edit.words}: {chain_text(changed)}"
    if isinstance(edit.old, Comparison) and [link.op for link in statement.show].count(edit.old.op) > 1:
        return f"true with {edit.words}: {chain_text(changed)}"
    return f"true with {edit.words}"


def advise(statement: Statement, witness: Mapping[str, str], proves: Proves, deadline: float) -> list[dict[str, Any]]:
    """At most two proved repairs, as a result records them."""
    if statement.classes or statement.symbols:
        return []
    found = []
    for repair in offered(statement, witness, proves, deadline):
        edit, data = repair.edit, repair.statement.to_json()
        change = {"kind": edit.kind, "old": edit.old and text(edit.old), "new": text(edit.new)}
        found.append(
            {"words": sentence(repair, statement), "claim": data["claim"], "assume": data["assume"], "edit": change}
        )
    return found
