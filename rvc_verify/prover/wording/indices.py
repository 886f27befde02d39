"""Gives the index of a sum or integral the name that the author uses for one like it."""

from functools import partial

from rvc_verify.language import Binder, Term, Var, free_names, map_children, substitute
from rvc_verify.prover.wording.vocabulary import Vocabulary


def with_indices(term: Term, vocabulary: Vocabulary, outer: frozenset[str] = frozenset()) -> Term:
    """`outer` has the indices of the binders around the term."""
    if isinstance(term, Binder):
        taken, is_integral = outer.union(free_names(term)), term.op == "Integral"
        alike = [own for own in vocabulary.binders if own.index not in taken and (own.op == "Integral") == is_integral]
        if alike:
            term = renamed(term, max(alike, key=partial(likeness, term)).index)
        outer |= {term.index}
    return map_children(term, lambda part: with_indices(part, vocabulary, outer))


def renamed(binder: Binder, index: str) -> Binder:
    return Binder(binder.op, substitute(binder.body, {binder.index: Var(index)}), index, binder.low, binder.high)


def likeness(binder: Binder, own: Binder) -> tuple[bool, bool, bool]:
    """The range counts first, then the body, then the name that the index has already."""
    same_range = (binder.low, binder.high) == (own.low, own.high)
    return same_range, renamed(binder, own.index).body == own.body, binder.index == own.index
