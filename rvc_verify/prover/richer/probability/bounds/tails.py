"""Bounds on the probability of a simple event. Each method says how to apply one inequality of the library."""

from collections.abc import Callable, Iterator
from functools import partial

from rvc_verify.kernel.binders import LIMITS
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, apply, log
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.substitution import derivative
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.language import App, number, operations, terms_of
from rvc_verify.language.operators import VARIANCE
from rvc_verify.prover.algebra.polynomials import coordinates, exp, linear, size
from rvc_verify.prover.richer import closing, totals
from rvc_verify.prover.richer.instances import shape_of
from rvc_verify.prover.richer.lemmas import Given
from rvc_verify.prover.richer.probability.averages import conclusion, sides_of
from rvc_verify.prover.richer.probability.bounds.estimates import ABOVE
from rvc_verify.prover.richer.probability.bounds.events import Event, finish, unlikely
from rvc_verify.prover.richer.probability.bounds.exponential import (
    at_any_rate,
    bounds_generating_function,
    multiple,
    quadratic,
)
from rvc_verify.prover.richer.probability.finite import finite
from rvc_verify.prover.richer.probability.independence import families, has_independent_terms
from rvc_verify.prover.richer.probability.linearity import evaluated, from_one, total_over
from rvc_verify.prover.richer.probability.moments import (
    body,
    combined,
    exponent_of,
    fixed_part,
    is_mean,
    mean,
    mean_of,
    means,
    only,
    parts,
    rootless,
    sources,
    summand,
)
from rvc_verify.prover.richer.probability.places import at_index, patterns, persist
from rvc_verify.prover.richer.probability.pointwise import opened
from rvc_verify.prover.richer.probability.ranges import range_of
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof, Strategy, Stuck

Application = tuple[str, Given]  # the id of a lemma, and what is put for its variables
Plan = Callable[[Proof], Application]
Method = Callable[[Proof, Event, Value], Iterator[Plan]]  # is given the probability that the goal allows


def strategy(method: Method) -> Strategy:
    def way(proof: Proof, plan: Plan, allowed: Value) -> tuple[list[Value], Value]:
        name, given = plan(proof)
        if is_hopeless(proof, allowed - sides_of(proof, name, given)[1]):
            raise Stuck
        persist(proof)
        chance, bound = conclusion(proof, name, given)
        return [chance], bound

    def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
        for atom, side, events, allowed in unlikely(proof, goal):
            for plan in method(proof, events[0], allowed) if len(events) == 1 else ():
                yield Move(
                    0, partial(finish, goal=goal, atom=atom, side=side, way=partial(way, plan=plan, allowed=allowed))
                )

    moves.__doc__ = method.__doc__
    return moves


def is_hopeless(proof: Proof, margin: Value) -> bool:
    """Whether samples show a margin negative. They know nothing of binders, so one with a binder is let through."""
    if margin == ZERO or any(atom.op in LIMITS or atom.op == "family" for atom in coordinates(margin)):
        return False
    facts = closing.relevant(proof, margin)
    return not Proof(proof.search, proof.context, facts).around(margin).allows(margin, NONNEGATIVE)


def given_as(name: str, **given: Value) -> Plan:
    return lambda proof: (name, given)


def over_range(proof: Proof, event: Event, allowed: Value) -> Iterator[Plan]:
    """The union bound over the terms of a Max.

    Example: P[Max(X[i], (i, 1, n)) > t] <= delta if n >= 1, P[X[i] > t] <= delta/n for i in 1..n
    """
    binder = event.value.atom
    if binder and binder.op == "Max" and not binder.args[0].random and not binder.args[1].random:
        first, last = binder.args[:2]
        given: Given = {"X[]": summand(binder), "m": first, "n": last, "t": event.threshold}
        strictness = "-strict" * event.is_strict
        plans: list[Plan] = [
            lambda proof: (f"union-bound-equal{strictness}", {**given, "p": allowed / (last - first + 1)}),
            lambda proof: (f"union-bound{strictness}", given),
        ]
        yield from reversed(plans) if any(atom.op == "Sum" and not atom.closed for atom in allowed.atoms) else plans


class Terms:
    """The independent Sum that an event is about, looked at through an arbitrary term."""

    def __init__(self, proof: Proof, event: Event) -> None:
        assert event.atom
        self.proof, self.event, self.sign = proof, event, event.value / event.atom.value
        self.binder = from_one(event.atom)
        self.inner, self.index = at_index(proof, self.binder)
        self.term = body_at(self.binder, self.index) * self.sign

    def total(self, each: Value) -> Value:
        """By the author's own name, if a hypothesis gives it one."""
        total = total_over(self.binder, each, self.index)
        unit = total.monic[1]
        for value, signs in self.proof.hypotheses if unit.atom else ():
            if signs == NULL and (line := linear(value, unit.atoms[0])) and not line[1].random and line[0].closed:
                return total / unit * -line[1] / line[0]
        return total

    def centre(self) -> Value:
        """A guess at the mean of a term. If the threshold speaks of means, no bound is put for them."""
        atoms = self.event.threshold.all_atoms()
        sums = [body_at(atom, atom.args[0]) for atom in atoms if atom.op == "Sum"]
        is_centred = any(map(is_mean, [*atoms, *(atom for value in sums for atom in value.all_atoms())]))
        return evaluated(self.inner, mean(self.term), 0 if is_centred else ABOVE)

    def given(self, centre: Value, **sequences: Value) -> Given:
        """What the library's bounds on a sum have in common."""
        mu = self.total(centre)
        common: Given = {"X[]": multiple(self.sign, self.binder), "n": self.binder.args[1], "mu": mu}
        others = {f"{name}[]": totals.lambda_of(each, self.index) for name, each in sequences.items()}
        return {**common, **others, "t": self.event.threshold - mu}


def is_of_sum(proof: Proof, event: Event) -> bool:
    return event.atom is not None and event.atom.op == "Sum" and has_independent_terms(proof, event.atom)


def hoeffding(proof: Proof, event: Event, allowed: Value) -> Iterator[Plan]:
    """Hoeffding's inequality, for a sum of independent bounded terms.

    Example: P[Sum(coin(i), (i, 1, n)) >= t] <= exp(-t**2/(2*n)) if n >= 1, t >= 0
    """

    def plan(proof: Proof) -> Application:
        terms = Terms(proof, event)
        low, high = range_of(terms.inner, terms.term)
        if low is None or high is None:
            raise Stuck
        spread = terms.total(rootless((high - low) ** 2))
        return "hoeffding-bound", {**terms.given(terms.centre(), a=low, b=high), "V": spread}

    if is_of_sum(proof, event):
        yield plan


def subgaussian(proof: Proof, event: Event, allowed: Value) -> Iterator[Plan]:
    """The tail of a sub-Gaussian value, or of a sum of independent ones. If a hypothesis bounds the generating
    function in another way, the best rate is solved for, or read off the bound that is wanted.

    Example: P[X <= -t] <= exp(-t**2/2) if t >= 0, E[exp(s*X)] <= exp(s**2/2) for all s
    """

    def summed(proof: Proof) -> Application:
        terms = Terms(proof, event)
        m, v = quadratic(terms.inner, terms.term)
        return "subgaussian-sum-bound", {**terms.given(m, m=m, v=v), "V": terms.total(v)}

    def single(proof: Proof) -> Application:
        pairs = [quadratic(proof, monomial * c) for monomial, c in parts(event.value).items()]
        m, v = (sum(column, ZERO) for column in zip(*pairs, strict=True))  # several will have to be independent
        return "subgaussian-tail", {"X": event.value - m, "v": v, "t": event.threshold - m}

    def stated(proof: Proof) -> tuple[Value, Value]:
        """A variable for the rate, and the bound on the log of the generating function, at whatever rates it holds."""
        if not is_of_sum(proof, event):
            return at_any_rate(proof, event.value, heeding_guards=False)
        terms = Terms(proof, event)
        rate, each = at_any_rate(terms.inner, terms.term, heeding_guards=False)
        return rate, terms.total(each)

    def at_rate(proof: Proof, factor: int) -> Application:
        """A bound exp(-s·t/2) is what the rate s gives if it is the best for a parabola."""
        centres = [combined(opened(event.threshold, ())[:-1])]

        def slope_at_zero(inner: Proof) -> None:
            rate, bound = stated(inner)
            centres.append(totals.put(derivative(bound, *rate.names), rate, ZERO))

        proof.fork().attempt(slope_at_zero)
        rate = -log(allowed) * factor / (event.threshold - centres[-1])
        return "exponential-markov", {"X": event.value, "s": rate, "t": event.threshold}

    def at_best_rate(proof: Proof) -> Application:
        """Where the bound is stationary, if that is a linear equation for the rate or for its exponential."""
        rate, bound = stated(proof)
        slope = derivative(bound, *rate.names) - event.threshold
        for unknown in (rate, exp(rate), exp(-rate)):
            line = linear(slope, only(unknown))
            if line and not rate.names <= (root := -line[1] / line[0]).names:
                best = root if unknown == rate else log(root) * rate / log(unknown)
                return "exponential-markov", {"X": event.value, "s": best, "t": event.threshold}
        raise Stuck

    if bounds_generating_function(proof) and not (event.atom and event.atom.op in ("abs", "Max")):
        yield summed if is_of_sum(proof, event) else single
        yield at_best_rate
        if any(clause.guard for formula in proof.context.general for clause in formula.clauses):
            yield from (partial(at_rate, factor=factor) for factor in (2, 1))


def chernoff(proof: Proof, event: Event, allowed: Value) -> Iterator[Plan]:
    """Chernoff's bounds, for a sum of independent terms between 0 and 1.

    Example: P[Sum(X[i], (i, 1, n)) <= n/4] <= exp(-n/16) if n >= 1, 0 <= X[i] <= 1 for i in 1..n,
        E[X[i]] == 1/2 for i in 1..n, independent(X[i] for i in 1..n)
    """

    def plan(proof: Proof, name: str) -> Application:
        terms = Terms(proof, event)
        mu = terms.total(terms.centre()) * terms.sign
        given: Given = {"X[]": summand(terms.binder), "n": terms.binder.args[1], "mu": mu}
        if name.endswith("entropy"):
            n = terms.binder.args[1]
            return name, {"X[]": given["X[]"], "n": n, "p": mu / n, "q": event.threshold * terms.sign / n}
        return name, given if name == "chernoff-zero" else {**given, "eps": event.threshold / mu - terms.sign}

    if not is_of_sum(proof, event):
        return
    terms = Terms(proof, event)
    low, high = range_of(terms.inner, terms.term * terms.sign)
    if low and high and terms.inner.holds(low, NONNEGATIVE) and terms.inner.holds(ONE - high, NONNEGATIVE):
        side = "upper" if terms.sign == ONE else "lower"
        names = ["chernoff-zero"] if event.threshold == ZERO else [f"chernoff-{side}", f"chernoff-{side}-sharp"]
        if any(atom.op == "log|" for atom in allowed.all_atoms()) and event.threshold != ZERO:
            names.append(f"chernoff-{side}-entropy")
        yield from (partial(plan, name=name) for name in names)


def writes_variance(proof: Proof) -> bool:
    return VARIANCE in operations(*terms_of(*proof.context.written))


def writes_second_moment(proof: Proof) -> bool:
    bodies = [term.args[0] for term in terms_of(*proof.context.written) if isinstance(term, App) and term.args]
    return writes_variance(proof) or any(isinstance(term, App) and term.op == "**" for term in bodies)


def bernstein(proof: Proof, event: Event, allowed: Value) -> Iterator[Plan]:
    """The inequalities of Bernstein and Bennett, where the statement speaks of variances or second moments.

    Example: P[Sum(X[i], (i, 1, n)) >= t] <= exp(-t**2/(2*n*v + 2*t/3)) if n >= 1, t > 0, v > 0,
        X[i] <= 1 for i in 1..n, E[X[i]] == 0 for i in 1..n, Var[X[i]] <= v for i in 1..n,
        independent(X[i] for i in 1..n)
    """

    def plan(proof: Proof, name: str) -> Application:
        terms = Terms(proof, event)
        inner, centre = terms.inner, terms.centre()
        moving = (terms.term - fixed_part(terms.term)) * terms.sign
        top = range_of(inner, terms.term - centre)[1]
        if top is None or terms.index.names <= top.names:
            low, high = range_of(inner, moving)
            top = low and high and high - low
        if top is None or terms.index.names <= top.names:
            raise Stuck
        variance = mean_of(App("**", (App("-", (term_of(moving), term_of(mean(moving)))), number(2))))
        spread = terms.total(evaluated(inner, variance, ABOVE, expanding=not writes_variance(proof)))
        for value, _ in proof.hypotheses if spread.atom else ():  # a bound on the sum of the variances
            sums = [atom for atom in value.atoms if atom.op == "Sum" and totals.ratio(atom.value, spread) == ONE]
            if sums and (line := linear(value, sums[0])) and proof.holds(-line[0], NONNEGATIVE):
                spread = -line[1] / line[0]
        return name, {**terms.given(centre), "c": top, "V": spread}

    def one_sided(proof: Proof) -> Application:
        terms = Terms(proof, event)
        high = range_of(terms.inner, terms.term)[1]
        if high is None or not terms.inner.holds(-high, NONNEGATIVE):
            raise Stuck
        spread = terms.total(evaluated(terms.inner, mean(terms.term**2), ABOVE))
        return "one-sided-bound", {**terms.given(terms.centre()), "V": spread}

    if is_of_sum(proof, event) and writes_second_moment(proof):
        yield one_sided
        yield from (partial(plan, name=name) for name in ("bernstein-bound", "bennett-bound"))


def by_moments(proof: Proof, event: Event, allowed: Value) -> Iterator[Plan]:
    """The inequalities of Markov, Chebyshev and Cantelli. Markov's is also taken of an exponential that is at hand.

    Example: P[abs(X - E[X]) > sqrt(Var[X]/delta)] <= delta if delta > 0
    """
    value, t = event.value, event.threshold
    kind = value.atom.op if value.atom else None

    def markov(x: Value, level: Value) -> Plan:
        return (
            given_as("markov-strict", X=x, t=level, p=allowed) if event.is_strict else given_as("markov", X=x, t=level)
        )

    values = [allowed, t, *(fact for fact, _ in closing.linked(proof.hypotheses, coordinates(allowed)))]
    for atom in means(*values):
        if (found := exponent_of(atom)) and not atom.random and not (rate := found[1] / value).random:
            yield given_as("exponential-markov", X=value, s=rate, t=t)
    is_exponential = any(atom.op in ("exp", "log|") for each in values for atom in each.all_atoms())
    if is_exponential and (bounds_generating_function(proof) or any(families(proof, [value]))):
        return  # a moment will not give so much
    is_size, has_squares = kind in ("abs", "sqrt"), writes_second_moment(proof)
    if is_size and (has_squares or any(families(proof, [value]))):
        yield markov(rootless(value**2), rootless(t**2))
    low = ZERO if is_size else range_of(proof, value)[0]
    if kind in ("Sum", "Max") or (low and proof.holds(low, NONNEGATIVE)):
        yield markov(value, t)
    if low and low != ZERO:
        yield markov(value - low, t - low)
    if has_squares and not is_size:
        yield lambda proof: ("cantelli", {"X": value, "t": t - finite(proof, value)})


def by_layers(proof: Proof, goal: Fact) -> Iterator[Move]:
    """A mean is at most the area under a bound on the tail.

    Example: E[X] <= 1 if P[X > t] <= exp(-t) for all t if t >= 0
    """

    def run(inner: Proof, value: Value, bound: Value, level: Value) -> None:
        persist(inner)
        richer(inner).is_new("layers")
        name, height = "mean-below-tail-area", bound
        if any(rootless(value**2) in parts(body(atom)) for atom in means(goal[0])):
            name, height = "second-moment-below-tail-area", totals.put(bound, level, apply("sqrt", level))
        area = totals.binder("Integral to oo", height, (ZERO,), level)
        conclusion(inner, name, {"X": value, "f()": totals.lambda_of(bound, level), "B": area})
        inner.reduce_to(*goal)

    if goal[0].random or (False, "layers") in richer(proof).done:
        return
    for formula in proof.context.general:
        if len(formula.clauses) != 1 or formula.clauses[0].whole or not patterns(formula):
            continue
        (level,), (margin, *_), _ = shape_of(formula)
        chance = patterns(formula)[0]
        line, steps = linear(margin, chance), body(chance).atoms
        event = linear(steps[0].args[0], level) if line and len(steps) == 1 and steps[0].op == "step" else None
        if line and event and sources(chance.value) & sources(goal[0]):
            bound = min(
                -line[1] / line[0], ONE + line[1] / line[0], key=size
            )  # the hypothesis may be of the complement
            yield Move(0, partial(run, value=-event[1] / event[0], bound=bound, level=level.value))


def root_of_chance(allowed: Value, n: Value) -> Value | None:
    """p, if a probability is written as p**n or as an exponential."""
    match allowed.atom:
        case Atom(op="**", args=(base, power)) if power == n:
            return base
        case Atom(op="exp", args=(exponent,)):
            return exp(exponent / n)
    return None


def all_below(proof: Proof, event: Event, allowed: Value) -> Iterator[Plan]:
    """A Max of independent terms is small only if each of them is, and likewise a Sum of them is 0.

    Example: P[Max(X[i], (i, 1, n)) <= t] <= p**n if n >= 1, p > 0, P[X[i] <= t] <= p for i in 1..n,
        independent(X[i] for i in 1..n)
    """

    def plan(proof: Proof, binder: Atom, p: Value | None) -> Application:
        if p is None:
            inner, index = at_index(proof, binder)
            p = evaluated(inner, Event(-body_at(binder, index), event.threshold, event.is_strict).chance, ABOVE)
        given: Given = {"X[]": summand(binder), "n": binder.args[1], "p": p}
        if binder.op == "Sum":
            return "all-vanish", given
        return "all-below" + "-strict" * event.is_strict, {**given, "t": -event.threshold}

    binder = (-event.value).atom
    if binder is None or binder.op not in ("Max", "Sum") or binder.args[0] != ONE:
        return
    if (binder.op == "Max" or event.threshold == ZERO) and has_independent_terms(proof, binder):
        for p in dict.fromkeys([root_of_chance(allowed, binder.args[1]), None]):
            yield partial(plan, binder=binder, p=p)
