"""Shows that nothing meets the assumptions of a richer statement."""

from functools import partial

from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.values import ONE, Value
from rvc_verify.language import General, Independent, Statement
from rvc_verify.prover.lemmas.shelf import Shelf
from rvc_verify.prover.richer import instances
from rvc_verify.prover.richer.script import start
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.state import Proof, Search, Stuck


def contradiction(statement: Statement, search: Search, budget: int) -> Proof:
    """That the assumptions cannot be met: at the atoms that they speak of, or at the ends of their ranges."""
    proof = start(statement, search, budget, Shelf())
    proof.say("No values meet all the assumptions.")
    for formula in statement.general if budget else ():
        if not isinstance(formula.body, Independent):
            for end in (0, -1):
                proof.attempt(partial(at_end, formula=formula, end=end), 0)
    for value, signs in reversed(proof.hypotheses) if budget and not proof.is_contradictory() else ():
        if proof.attempt(lambda inner: richer(inner).refute((value, signs)), budget - 1):  # noqa: B023
            break
    if not proof.is_contradictory():
        raise Stuck
    return proof


def at_end(proof: Proof, formula: General, end: int) -> None:
    point: dict[str, Value] = {}
    for clause in formula.clauses:
        point[clause.variable.name] = evaluate(clause.limits[end], point) if clause.limits else ONE * -end
    instances.instantiate(proof, formula, list(point.values()))
