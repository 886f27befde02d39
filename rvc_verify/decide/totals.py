"""What a witness needs if the statement has an integral or a series: the richer prover, and a proof of divergence.

That prover is imported late, since a claim without such totals should not wait for it to load.
"""

import math
from collections import ChainMap
from functools import partial

from rvc_verify.decide.certify import Json, proof_parts
from rvc_verify.kernel import balls
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate, trust
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.kernel.rules.statements import is_probabilistic
from rvc_verify.kernel.spelling import spelt, term_of
from rvc_verify.kernel.values import Value
from rvc_verify.kernel.witness.models import Model
from rvc_verify.language import Binder, Comparison, Statement, Var, free_names, subterms
from rvc_verify.numeric.quadrature import estimate_of
from rvc_verify.prover.lemmas.shelf import Shelf
from rvc_verify.prover.richer.rules import absorb
from rvc_verify.prover.state import Proof, Search
from rvc_verify.prover.steps import Step

WORK = 2500  # the prover's, for the totals at one point
LEAST_BUDGET = 2
FLOAT_BITS, FLOAT_DIGITS = 53, 15


def bounds_partial_sums(statement: Statement) -> bool:
    """Whether the length of a Sum occurs nowhere else in the claim, so that its series may settle it."""
    parts = [part for link in statement.show for side in (link.left, link.right) for part in subterms(side)]
    lengths = [
        name for part in parts if isinstance(part, Binder) and part.op == "Sum" for name in free_names(part.high)
    ]
    return any(parts.count(Var(name)) == 1 for name in lengths)


def proof_in(search: Search, context: Context, budget: int) -> Proof:
    from rvc_verify.prover.richer import goals
    from rvc_verify.prover.richer.state import RicherProof

    if not isinstance(search.statements, ChainMap):
        search.statements = ChainMap(dict(search.statements), Shelf())  # type: ignore[arg-type]
    proof = RicherProof(search, context, budget=max(budget, LEAST_BUDGET), prove=goals.prove, reserved=context.names)
    absorb(proof, Context())
    return proof


def divergence(proof: Proof, model: Model, link: Comparison) -> list[Step] | None:
    """Steps that contradict that the terms of a link are defined at the point."""
    from rvc_verify.prover.richer.analysis.divergence import contradict

    def run(inner: Proof) -> None:
        special = model.specialised(link)
        for side in (special.left, special.right):
            inner.context = inner.context.learn_terms(partial(evaluate, side, model.point))[0]
        contradict(inner)

    trial = proof.fork()
    # A term that is plainly undefined gets the kernel's own, more exact reason.
    return trial.steps if not is_probabilistic(model.statement) and trial.attempt(run) and trial.steps else None


def seems_broken(model: Model, link: Comparison) -> bool:
    """Whether quadrature leaves hope that the link fails at the point, so that the prover's work is not wasted."""
    for difference in model.differences(model.specialised(link), model.point, trust):
        found = estimate_of(term_of(difference)) if difference.closed else None
        if found is None:
            return True
        middle, error = found
        if (1 if middle > 0 else -1) not in RELATIONS[link.op] if abs(middle) > error else 0 not in RELATIONS[link.op]:
            return math.isfinite(middle + error)
    return False


def with_divergence(parts: Json, steps: list[Step] | None) -> Json:
    """Those of a witness, with the steps and the lemmas that show a total undefined."""
    if steps is None:
        return parts
    own = proof_parts(steps, None, {})
    lemmas = {entry["id"]: entry for entry in (*parts.get("lemmas", []), *own["lemmas"])}
    return parts | {"undefined": own["steps"], "lemmas": list(lemmas.values())}


def approximately(value: Value, digits: int) -> str | None:
    """A closed value with an integral or a series, by Arb or else by quadrature. None for any other value."""
    if not value.closed or not any(
        atom.op in ("Sum to oo", "Integral", "Integral to oo") for atom in value.all_atoms()
    ):
        return None
    for _, ball in balls.enclosures(value):
        if ball.rel_accuracy_bits() > FLOAT_BITS:
            return f"{float(ball):.{min(digits, FLOAT_DIGITS)}g}"
    middle, error = estimate_of(term_of(value)) or (math.nan, 0)
    if not abs(middle) >= 10 * error:
        return spelt(value)
    shown = min(digits, int(math.log10(abs(middle) / error))) if error else digits
    return f"about {middle:.{shown}g}"
