"""Expresses the binders at hand by as few as possible: equal bodies, shifted indices, nested ranges, empty ranges."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import combinations

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import FINITE, LIMITS, MEANS
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, gap
from rvc_verify.kernel.rules.totals import limits, rebound
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.prover.richer import closing, lemmas, rules, totals
from rvc_verify.prover.richer.instances import seeds
from rvc_verify.prover.richer.rewriting import solve
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.richer.totals import INDEX, TOTALS, body, like, ratio
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Proof, Stuck

MAX_PEELED = 4  # terms that are written out at one end


def count(atom: Atom) -> Value:
    return atom.args[1] - atom.args[0] + 1


def trivial(proof: Proof, atom: Atom) -> Value | None:
    """An empty Sum or Prod, and a Sum of equal terms."""
    if atom.op not in ("Sum", "Prod") or atom not in proof.context.defined:
        return None
    first, last = limits(atom)
    is_long = proof.holds(count(atom) - 1, NONNEGATIVE)
    if not is_long and closing.is_plain(proof, -count(atom), NONNEGATIVE):
        if atom.op == "Sum":
            return ZERO if proof.attempt(partial(vanishes, atom=atom)) else None
        given: lemmas.Given = {"a[]": totals.lambda_of(body(atom)), "m": first, "n": last}
        return ONE if proof.attempt(partial(empty_product, atom=atom, given=given)) else None
    if atom.op == "Sum" and not INDEX.names <= body(atom).names and closing.is_plain(proof, count(atom), NONNEGATIVE):
        return body(atom) * count(atom) if proof.attempt(partial(equal_terms, atom=atom), 0) else None
    return None


def vanishes(proof: Proof, atom: Atom) -> None:
    rules.termwise(proof, [[ONE, atom.value]], lambda inner, index: closing.contradict(inner))
    proof.context.require(gap(atom.value, ZERO), NULL)


def empty_product(proof: Proof, atom: Atom, given: lemmas.Given) -> None:
    same = like(atom, body(atom))
    if same != atom.value:
        congruent(proof, atom, same.atoms[0])
    lemmas.apply(proof, "product-empty", given, quiet=True)
    proof.arith([atom.value - same], [same - 1])


def equal_terms(proof: Proof, atom: Atom) -> None:
    ones, term = like(atom, ONE), body(atom)
    if "sum-ones" not in proof.search.statements:
        raise Stuck
    proof.admit(ones, term)
    proof.use("sum-ones", m=atom.args[0], n=atom.args[1])
    if ones != atom.value:
        rules.termwise(proof, [[ONE, atom.value], [-term, ones]], lambda inner, index: None)
        proof.rewrite(gap(atom.value, term * ones), ones.atoms[0], count(atom))
        proof.transfer(gap(atom.value, term * ones), gap(atom.value, term * count(atom)))


def congruent(proof: Proof, old: Atom, new: Atom, scale: Value = ONE, offset: Value = ZERO) -> None:
    """The new binder's body at i is the old one's at scale*i + offset."""

    def same(inner: Proof, index: Value) -> None:
        difference = gap(body_at(new, index, inner.demand), body_at(old, scale * index + offset))
        inner.admit(difference)
        inner.show(difference, NULL)

    proof.admit(*new.args)
    rules.substitution(proof, old, new, scale, offset, same)


def shift(proof: Proof, atom: Atom, offset: Value, scale: Value = ONE) -> Atom:
    """Put scale*i + offset for the index."""
    ends = tuple((end - offset) * scale for end in limits(atom))
    new = totals.binder(atom.op, totals.put(body(atom), INDEX, INDEX * scale + offset), ends[:: scale.whole]).atom
    if new is None or new in proof.solved:
        raise Stuck
    congruent(proof, atom, new, scale, offset)
    proof.say(f"{'Shift' if scale == ONE else 'Reverse'} the index: {{}}.", (atom.value, "==", new.value))
    solve(proof, atom, new.value)
    return new


def split(proof: Proof, atom: Atom, middle: Value) -> None:
    first, *last = limits(atom)
    for room in (middle - first + 1, *(end - middle for end in last)):
        if not closing.is_plain(proof, room, NONNEGATIVE):
            raise Stuck
    head, rest = rebound(atom, atom.op.removesuffix(" to oo"), first, middle), rebound(atom, atom.op, middle + 1, *last)
    whole = head * rest if atom.op == "Prod" else head + rest
    rules.split(proof, atom, middle)
    for part, start in ((head, first), (rest, middle + 1)):  # the terms that are written out are defined as they stand
        if (part.atom is None or part.atom.op != atom.op or part.atom.detail != atom.detail) and last:
            end = middle if part is head else last[0]
            for k in range(min((end - start + 1).whole or 0, MAX_PEELED)):
                before = proof.context
                proof.attempt(partial(term_at, atom=atom, index=start + k))
                rules.absorb(proof, before)
    proof.say("Split the range: {}.", (atom.value, "==", whole))
    solve(proof, atom, whole)


def term_at(proof: Proof, atom: Atom, index: Value) -> None:
    for room in (index - atom.args[0], atom.args[1] - index):
        if not closing.is_plain(proof, room, NONNEGATIVE):
            raise Stuck
    rules.term(proof, atom, index)


@lru_cache(maxsize=20_000)
def likeness(one: Atom, other: Atom) -> tuple[Value, Value, Value] | None:
    """(c, scale, offset) if the first body at scale*i + offset seems to be c times the second at i."""
    own, theirs = body(one), body(other)
    if families_in(own) != families_in(theirs) or not INDEX.names <= own.names & theirs.names:
        return None
    for scale, offset in dict.fromkeys(reindexings(one, other)):
        try:
            c = ratio(totals.put(own, INDEX, INDEX * scale + offset), theirs)
        except Rejected:
            continue
        if c is not None and not INDEX.names <= c.names and (c == ONE or one.op in TOTALS):
            return c, scale, offset
    return None


def families_in(value: Value) -> set[str]:
    atoms = [atom for atom in value.all_atoms() if INDEX.names <= atom.names]
    return {atom.detail.op for atom in atoms if atom.op == "family" and not any(a.op in LIMITS for a in atoms)}


def reindexings(one: Atom, other: Atom) -> Iterator[tuple[Value, Value]]:
    yield ONE, ZERO
    if one.op in FINITE or one.op == "Sum to oo":
        places = [
            [
                arg
                for atom in body(each).all_atoms()
                if atom.op in ("family", *MEANS)
                for arg in atom.args
                if INDEX.names <= arg.names
            ]
            for each in (one, other)
        ]
        offsets = [
            theirs - own for own in places[0][:2] for theirs in places[1][:2] if not (own.vector or theirs.vector)
        ]
        offsets += [a - b for a, b in zip(limits(one), limits(other), strict=True)]
        yield from ((ONE, offset) for offset in offsets if not INDEX.names <= offset.names)
    if one.op in FINITE and count(one) == count(other):
        yield -ONE, one.args[0] + other.args[1]


def relate(proof: Proof, atom: Atom, model: Atom) -> None:
    """Express one binder by another, or the longer of the two by the shorter."""
    found = likeness(atom, model)
    if found is None or not {atom, model}.isdisjoint(found[0].all_atoms()):
        raise Stuck
    c, scale, offset = found
    if not c.denominator.closed and (c**-1).denominator.closed:
        return relate(proof, model, atom)
    if (scale, offset) != (ONE, ZERO):
        atom = shift(proof, atom, offset, scale)
    twin = rebound(model, model.op, *limits(atom))
    if twin != atom.value:
        if twin.atom is None or twin.atom in proof.solved:
            raise Stuck
        if c == ONE:
            congruent(proof, atom, twin.atom)
        else:
            totals.equate(proof, atom, twin * c)
            proof.say("Take out a factor: {}.", (atom.value, "==", twin * c))
        solve(proof, atom, twin * c)
    if twin != model.value and not proof.attempt(partial(nest, one=twin.atoms[0], other=model)) and twin == atom.value:
        raise Stuck


def nest(proof: Proof, one: Atom, other: Atom) -> None:
    """Of two binders with one body, split the one whose range sticks out."""
    if one.op not in ("Sum", "Prod", "Sum to oo"):
        raise Stuck
    gaps = [a - b for a, b in zip(limits(one), limits(other), strict=True)]
    if ZERO not in gaps and any(gap.whole is None for gap in gaps):
        raise Stuck
    if any(abs(gap.whole or 0) > MAX_PEELED for gap in gaps):
        raise Stuck
    for long, short in ((one, other), (other, one)):
        middle = short.args[0] - 1 if gaps[0] != ZERO else short.args[1]
        if proof.attempt(partial(split, atom=long, middle=middle)):
            return
    raise Stuck


def align(proof: Proof, goal: Fact) -> None:
    """Express each binder at hand by an earlier one, where they are alike.

    Example: Sum(a[t + 1], (t, 0, T)) == Sum(a[t], (t, 1, T)) + a[T + 1] if T >= 0
    """
    state = richer(proof)
    atoms = [atom for atom in seeds(proof, [goal[0]]) if atom.op in LIMITS and atom.op not in MEANS]
    for model, atom in combinations(atoms, 2):
        is_open = atom not in proof.solved and model not in proof.solved
        if is_open and atom.op == model.op and atom.sort == model.sort and likeness(atom, model):
            about_indices = frozenset(
                f for f in proof.hypotheses if f[0].names <= atom.names | model.names and proof.holds(f[0], None)
            )
            if state.is_new(("relate", atom, model, about_indices), atom.random):
                proof.attempt(partial(relate, atom=atom, model=model), 0)
