"""Facts as comparisons with something on each side, and the instances of lemmas with their arithmetic done."""

from contextlib import suppress

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.context import scaled
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NULL, Signs
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.values import ZERO, Value, factored
from rvc_verify.language import (
    NEGATE,
    App,
    Binder,
    Comparison,
    Num,
    Term,
    Var,
    free_names,
    map_children,
    number,
    subterms,
    text,
)
from rvc_verify.language.terms import unused_name
from rvc_verify.prover.algebra.polynomials import content, numerator, without_squared_roots
from rvc_verify.prover.steps import RELATION_NAMES, Applied
from rvc_verify.prover.wording.definitions import spelt_out, with_names
from rvc_verify.prover.wording.indices import renamed
from rvc_verify.prover.wording.values import MAX_TERMS, Writer, groups, is_function, negated, shortest
from rvc_verify.prover.wording.vocabulary import ARITHMETIC


def comparison(writer: Writer, value: Value, signs: Signs) -> Comparison:
    """The negative terms go to the right; but a product whose factors show its sign stays whole."""
    if 1 not in signs and signs != NULL:
        value, signs = -value, scaled(signs, -1)
    relation = RELATION_NAMES.get(signs, "==")
    if len(value.num) + len(value.den) <= MAX_TERMS:
        value = without_squared_roots(value)
    if value == ZERO or len(value.num) + len(value.den) > MAX_TERMS:
        return Comparison(term_of(value), relation, number(0))
    value = writer.reassembled(value)
    if value.den.is_one():
        value /= content(value)
    right = -sum((group for group in groups(value) if writer.signed_product(group)[0]), ZERO)
    left = value + right
    is_bound = is_variable(right) and not is_variable(left) and not right.names <= left.names
    if is_bound or (left.closed and not right.closed):  # x < a/b, and not a/b > x
        parted = Comparison(writer.term(right), RELATION_NAMES.get(scaled(signs, -1), "=="), writer.term(left))
    else:
        parted = Comparison(writer.term(left), relation, writer.term(right))
    if value.den.is_one() and all(k == 1 for _, k in factored(value)[1]):
        return parted
    whole = Comparison(writer.as_product(value / abs(factored(value)[0])), relation, number(0))
    is_product = sum(k for _, k in factored(numerator(value))[1]) > 1
    return whole if is_product else min(parted, whole, key=lambda link: len(text(link)))


def is_variable(value: Value) -> bool:
    return value.atom is not None and not value.atom.args and not is_function(value.atom) and not value.closed


def applied(writer: Writer, instance: Applied) -> list[Comparison]:
    point = {name: writer.term(value) for name, value in instance.point.items()}
    links = [link.substitute(point) for link in instance.links]

    def side(term: Term) -> Term:  # the names go in first, while the term still has the shape of their definitions
        return worked_out(writer, with_names(term, writer.vocabulary))

    return [Comparison(side(link.left), link.op, side(link.right)) for link in links]


def worked_out(writer: Writer, term: Term) -> Term:
    """n for 1 + n - 1, a for a/1, and log(x) for log(abs(x)) if x > 0. The shape of the lemma is otherwise kept."""
    if isinstance(term, Binder) and term.index in writer.context.names:  # what is known of that name is not about it
        term = renamed(term, unused_name(term.index, {*writer.context.names, *free_names(term)}))
    term = map_children(term, lambda part: worked_out(writer, part))
    if not isinstance(term, App) or term.sort is not None:
        return term
    match term.op, term.args:
        case ("*" | "/" | "**", (x, Num(1))) | ("+" | "-", (x, Num(0))) | ("*", (Num(1), x)) | ("+", (Num(0), x)):
            return x
        case "*", (Num(0), _) | (_, Num(0)):
            return number(0)
        case ("**", (Num(1), _)) | ("**", (_, Num(0))):
            return number(1)
        case op, (App("*" | "/") as product,) if op == NEGATE:
            return negated(product)
    is_plain = all(isinstance(part, Num | Var) or part.op in (*ARITHMETIC, "pi", "e") for part in subterms(term))
    if is_plain or term.op in ("+", "-", "log"):
        with suppress(Rejected):
            done = writer.term(evaluate(spelt_out(term, writer.vocabulary), {}))  # signs are not known of names
            if count_variables(done) <= count_variables(term):  # (1 + a)*x is not multiplied out
                return shortest(term, done)
    return term


def count_variables(term: Term) -> int:
    return sum(isinstance(part, Var) for part in subterms(term))
