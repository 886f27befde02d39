"""Puts the author's defined names back into terms that spell them out."""

from collections.abc import Mapping
from contextlib import suppress

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.spelling import term_of
from rvc_verify.language import App, Binder, Term, Var, children, free_names, map_children, substitute
from rvc_verify.prover.wording.vocabulary import Vocabulary


def with_names(term: Term, vocabulary: Vocabulary) -> Term:
    """The largest parts come first: those with the value of a name that the claim uses, or a definition's shape."""
    if not (vocabulary.names or vocabulary.functions) or not isinstance(term, App | Binder):
        return term
    with suppress(Rejected):
        is_endless = isinstance(term, Binder) and not free_names(term)  # a long sum of numbers is slow to evaluate
        if not is_endless and (name := vocabulary.names.get(evaluate(spelt_out(term, vocabulary), {}))):
            return name
    for function in vocabulary.functions:
        values: dict[str, Term] = {}
        if fits(function.full, term, function.parameters, values, {}) and len(values) == len(function.parameters):
            return substitute(function.short, {name: with_names(value, vocabulary) for name, value in values.items()})
    if isinstance(term, Binder):
        vocabulary = vocabulary.without({term.index})
    return map_children(term, lambda part: with_names(part, vocabulary))


def spelt_out(term: Term, vocabulary: Vocabulary) -> Term:
    """Some parts may have their names already."""
    if value := next((value for value, name in vocabulary.names.items() if name == term), None):
        return term_of(value)
    if isinstance(term, Binder):
        vocabulary = vocabulary.without({term.index})
    return map_children(term, lambda part: spelt_out(part, vocabulary))


def fits(
    pattern: Term, term: Term, parameters: tuple[str, ...], values: dict[str, Term], indices: Mapping[str, str]
) -> bool:
    """Whether the term is the pattern, at the `values` that this finds. `indices` pairs their bound variables."""
    match pattern, term:
        case Var(name), _ if name in indices:
            return isinstance(term, Var) and term.name == indices[name]
        case Var(name), _:
            if not set(indices.values()).isdisjoint(free_names(term)):
                return False
            return values.setdefault(name, term) == term if name in parameters else pattern == term
        case Binder(), Binder() if pattern.op == term.op and term.index not in indices.values():
            limits = ((pattern.low, term.low), (pattern.high, term.high))
            inner = {**indices, pattern.index: term.index}
            return all(fits(a, b, parameters, values, indices) for a, b in limits) and fits(
                pattern.body, term.body, parameters, values, inner
            )
        case App(), App() if (pattern.op, pattern.sort, len(pattern.args)) == (term.op, term.sort, len(term.args)):
            pairs = zip(children(pattern), children(term), strict=True)
            return all(fits(a, b, parameters, values, indices) for a, b in pairs)
    return not isinstance(pattern, Binder) and pattern == term and not children(pattern)
