"""Two calls of one function are equal where the equations at hand make their arguments equal."""

from functools import partial
from itertools import combinations

from rvc_verify.kernel.functions import NULL
from rvc_verify.kernel.values import ZERO, Atom, Value
from rvc_verify.prover.richer import closing
from rvc_verify.prover.richer.instances import seeds
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Proof, Stuck


def is_call(proof: Proof, atom: Atom) -> bool:
    """Of a function, sequence or symbol, from numbers to a number."""
    if atom.op == "symbol":
        return proof.context.symbols[atom.detail].sort != "class"
    is_about_numbers = not atom.sort.vector and not any(arg.vector for arg in atom.args)
    return atom.op == "family" and atom.detail.op != "singleton" and is_about_numbers


def equate(proof: Proof, one: Atom, other: Atom) -> None:
    """One argument at a time. Only an atom can be rewritten, so the argument first gets a name."""
    args = list(one.args)
    for place, (old, new) in enumerate(zip(one.args, other.args, strict=True)):
        if old == new:
            continue
        if not closing.is_plain(proof, old - new, NULL):
            raise Stuck
        name = proof.define("z", old)
        proof.arith([name - old], [old - new])
        args[place] = name
        call = Atom(one.op, tuple(args), one.detail).value
        before, after = (proof.rewrite(call, name.atoms[0], value) for value in (old, new))
        proof.arith([one.value - before], [before - call], [call - after])
        args[place] = new


def facts(proof: Proof, goal: Fact) -> None:
    """Equate the calls at hand whose arguments are equal.

    Example: f(x + 1) == f(y) if x == y - 1
    """
    calls = [atom for atom in seeds(proof, [goal[0]]) if atom.args and is_call(proof, atom)]
    for one, other in combinations(sorted(calls, key=lambda atom: atom.height), 2):
        if one.detail != other.detail or proof.holds(one.value - other.value, NULL):
            continue
        equations = [value for value, signs in proof.hypotheses if signs == NULL]
        linked = {atom for value in equations for atom in value.atoms}
        gaps: list[Value] = [a - b for a, b in zip(one.args, other.args, strict=True)]
        if not all(gap == ZERO or (gap.atoms and linked.issuperset(gap.atoms)) for gap in gaps):
            continue
        difference = one.value - other.value
        if richer(proof).is_new(("calls", difference, *equations), difference.random):
            run = partial(equate, one=one, other=other)
            if proof.attempt(lambda inner: inner.lemma(difference, NULL, run, quiet=True), 0):  # noqa: B023
                proof.add(difference, NULL)
