"""The search for small models. The kernel checks each; here a second, plain computation checks what they say."""

import itertools
import math
from fractions import Fraction
from math import inf

import pytest

from rvc_verify.decide import witnesses
from rvc_verify.kernel.certificate import Library, check_point
from rvc_verify.language import Statement
from rvc_verify.language.witnesses import parted
from rvc_verify.numeric.unrolled.given import standing
from rvc_verify.refuter.models import ModelSearch

SIGNS = "s[i]**2 == 1 for i in 1..n; E[s[i]] == 0 for i in 1..n; independent(s[i] for i in 1..n)"
CONVEX = "f(v) >= f(u) + dot(g(u), v - u) for all u, v"
SMOOTH = "L > 0; f(v) <= f(u) + dot(g(u), v - u) + L/2*norm(v - u)**2 for all u, v"


def statement(claim, assume="", **declared):
    names = {key: value.split() for key, value in declared.items()}
    return Statement.parse(claim, filter(None, assume.split("; ")), **names)


def refuted(claim, verdict="refuted"):
    """The first witness that the kernel accepts."""
    search = ModelSearch(claim)
    for effort in (0, 1, 2):
        for candidate in search.candidates(effort, inf):
            if found := witnesses.witnessed(claim, candidate, inf):
                assert found[1].verdict == verdict
                assert standing(claim, found[1].witness).fails
                return found[1].witness
    pytest.fail("no counterexample")


def numbers(witness):
    return {key: Fraction(value) for key, value in parted(witness)[0].items()}


def law(witness):
    (table,) = parted(witness)[1]
    return [tuple(map(Fraction, row)) for row in table.rows]


def test_a_sequence_is_as_short_and_as_plain_as_it_can_be():
    claim = statement("Sum(a[t], (t, 1, T))**2 <= 2*Sum(a[t]**2, (t, 1, T))", "T >= 1", integers="T")
    assert refuted(claim) == {"T": "3", "a[1]": "1", "a[2]": "1", "a[3]": "1"}


def test_a_recurrence_is_solved_and_an_inequality_is_made_tight():
    assume = "T >= 1; x[1] == 1; x[t + 1] <= x[t] + x[t]/(2*t) for t in 1..T"
    found = numbers(refuted(statement("x[T + 1] <= 3.5", assume, integers="T")))
    x = [found[f"x[{t}]"] for t in range(1, int(found["T"]) + 2)]
    assert x[0] == 1 and x[-1] > 3.5 and len(x) <= 13
    assert all(x[t] <= x[t - 1] * (1 + Fraction(1, 2 * t)) for t in range(1, len(x)))


def test_a_long_sequence_gets_a_formula():
    claim = statement("Sum(a[t]/t, (t, 1, T)) <= log(T)", "T >= 60; 0 <= a[t] <= 1 for t in 1..T", integers="T")
    assert refuted(claim) == {"T": "60", "a[t]": "1"}


def test_vectors_get_as_many_dimensions_as_they_need():
    assume = "n >= 1; norm(x[i]) == 1 for i in 1..n; dot(x[i], x[j]) == 0 for i in 1..n for j in 1..n if i < j"
    witness = refuted(statement("n <= 2", assume, integers="n", vectors="x"))
    assert witness["n"] == "3" and witness["x[1]"].count(",") == 2


def test_an_equation_that_is_left_over_is_solved_exactly():
    witness = refuted(statement("x[1] <= 1", "x[1]**2 + x[2]**2 == 3; 2*x[2]**2 == 1; x[1] > 0"))
    assert witness["x[1]"] == "sqrt(10)/2"


def test_independent_variables_share_one_small_law():
    assume = "n >= 20; 0 <= X[i] <= 1 for i in 1..n; independent(X[i] for i in 1..n); t > 0"
    claim = "P[Sum(X[i] - E[X[i]], (i, 1, n)) >= t] <= exp(-5*t**2/n)"
    witness = refuted(statement(claim, assume, integers="n", random="X"))
    (a, p), (b, q) = law(witness)
    n, t = int(witness["n"]), Fraction(witness["t"])
    counts = [k for k in range(n + 1) if k * a + (n - k) * b - n * (p * a + q * b) >= t]
    assert n >= 20 and sum(math.comb(n, k) * p**k * q ** (n - k) for k in counts) > math.exp(-5 * t**2 / n)


@pytest.mark.parametrize(
    ("total", "assume", "declared"),
    [("Sum(coin(i), (i, 1, n))", "", {}), ("Sum(s[i], (i, 1, n))", SIGNS, {"random": "s"})],
)
def test_a_bound_that_fails_only_far_out_in_the_tail_gets_a_tiny_level(total, assume, declared):
    claim = f"P[{total} > sqrt(n*(log(1/eta) + 15))] <= eta"
    search = ModelSearch(statement(claim, f"n >= 1; 0 < eta < 1; {assume}", integers="n", **declared))
    found = numbers(next(itertools.chain(search.candidates(0, inf), search.candidates(1, inf))))
    n, eta = int(found["n"]), found["eta"]
    heads = [k for k in range(n + 1) if 2 * k - n > math.sqrt(n * (15 - math.log(eta)))]
    assert Fraction(sum(math.comb(n, k) for k in heads), 2**n) > eta


def test_pairwise_independence_is_not_mutual():
    assume = "independent(A, B); independent(B, C); independent(A, C)"
    rows = law(refuted(statement("E[A*B*C] == E[A]*E[B]*E[C]", assume, random="A B C")))

    def mean(*columns):
        return sum(row[-1] * math.prod(row[k] for k in columns) for row in rows)

    assert all(mean(j, k) == mean(j) * mean(k) for j, k in itertools.combinations(range(3), 2))
    assert mean(0, 1, 2) != mean(0) * mean(1) * mean(2)


FALSE = {
    "an index that is an entry": statement(
        "c[w[1]] <= c[w[2]]", "K >= 1; 1 <= w[t] <= K for t in 1..2; c[w[2]] <= c[j] for j in 1..K", integers="K w"
    ),
    "a range without end": statement(
        "a[n] <= a[1]/3**n", "n >= 1; 0 <= a[t + 1] <= a[t]/3 for t in 1..oo", integers="n"
    ),
    "a gradient and a minimum": statement(
        "f(x) - f(z) <= L*norm(x - z)",
        f"{SMOOTH}; {CONVEX}; f(z) <= f(u) for all u",
        vectors="x z u v g",
        functions="f g",
    ),
    "a function for each index": statement(
        "Sum(f(t, x), (t, 1, T)) == T*f(1, x)",
        "T >= 1; f(t, y) >= 0 for t in 1..T for all y",
        integers="T",
        functions="f",
    ),
    "a jump": statement(
        "F(1) - F(0) < 1", "0 <= F(u) <= 1 for all u; F(u) <= F(v) for all u, v if u <= v", functions="F"
    ),
    "a tie": statement("P[X > E[X]] + P[X < E[X]] == 1", "Var[X] > 0", random="X"),
    "a condition": statement("Var[E[X | Y]] >= Var[X]/2", random="X Y"),
    "a random limit": statement(
        "E[Sum(X[i], (i, 1, N))] == 0", "1 <= N <= 2; E[X[i]] == 0 for i in 1..2", integers="N", random="X N"
    ),
    "a computed variable": statement(
        "E[S[n]**4] <= n**2",
        f"n >= 1; {SIGNS}; S[0] == 0; S[t] == S[t - 1] + s[t] for t in 1..n",
        integers="n",
        random="s S",
    ),
    "a random start": statement(
        "E[norm(x[1])**2] <= norm(E[x[0]])**2 + 1", "x[1] == x[0] - G; norm(G) <= 1", vectors="x G", random="x G"
    ),
    "a function under an integral": statement(
        "f(1) <= Integral(f(x), (x, 1, 2))", "f(v) <= f(u) for all u, v if 0 <= u <= v", functions="f"
    ),
    "a function that a hypothesis defines": statement(
        "D(x, y) == D(y, x)", "D(a, b) == exp(a) - exp(b) - exp(b)*(a - b) for all a, b", functions="D"
    ),
    "coins": statement("E[abs(Sum(coin(i), (i, 1, n)))] >= sqrt(n)", "n >= 1", integers="n"),
    "a class": statement("Sum(a[i], (i, 1, dim(F))) <= size(F)", "0 <= a[i] <= 1 for i in 1..dim(F)", classes="F"),
}


@pytest.mark.parametrize("kind", FALSE)
def test_a_false_statement_is_refuted(kind):
    refuted(FALSE[kind])


@pytest.mark.parametrize(
    "claim",
    [
        statement("Min(a[i]**2, (i, 2, n)) >= 0", "n >= 1", integers="n"),
        statement("E[Z/Z] == 1", "Z >= 0; E[Z] > 0", random="Z"),
    ],
)
def test_an_undefined_term_is_found(claim):
    refuted(claim, "undefined")


def test_a_violation_is_preferred_to_an_undefined_term_and_to_an_empty_sum():
    assert refuted(statement("log(a[1]) <= a[1] - 2"))["a[1]"] != "0"
    assert refuted(statement("Sum(a[t]**2, (t, 1, T)) > 0", "T >= 0", integers="T"))["T"] == "1"


@pytest.mark.parametrize(
    "claim",
    [
        statement("E[X]**2 <= E[X**2]", random="X"),
        statement("dot(x, y) <= norm(x)*norm(y)", vectors="x y"),
        statement("P[abs(X - E[X]) <= sqrt(Var[X]/d)] >= 1 - d", "0 < d <= 1", random="X"),
    ],
)
def test_rounding_errors_and_ties_give_no_candidates_against_a_true_statement(claim):
    assert list(ModelSearch(claim).candidates(0, inf)) == []


@pytest.mark.parametrize(
    "claim",
    [
        statement("a[1] <= a[2]"),
        statement("r > 0", "r > 1; p[k] == exp(-r)*r**k/factorial(k) for k in 0..oo"),
        statement("X[1] <= 1", "0 <= X[i] <= 1 for i in 1..oo; independent(X[i] for i in 1..oo)", random="X"),
        statement("n >= 0", f"n >= 12; {SIGNS}", integers="n", random="s"),
        statement("Y >= 0", "E[X] == 1; Var[X] == 4; P[X < 0] > 0", random="X Y"),
        statement(
            "m >= 0",
            "m > 0; f(v) >= f(u) + dot(g(u), v - u) + m*norm(v - u)**2 for all u, v",
            vectors="u v g",
            functions="f g",
        ),
        statement("T >= 0", "T >= 10**6; a[t] > 0 for t in 1..T", integers="T"),
        statement("a[1] <= size(F)", "vcdim(F) >= 2; a[i] > rademacher(F) for i in 1..dim(F)", classes="F"),
        statement("E[X] >= 0", "0 < eps < 1/1000; n >= 10**4*log(1/eps)/eps**2", integers="n", random="X"),
    ],
)
def test_an_example_meets_the_assumptions(claim):
    found, library = witnesses.example(claim, inf), Library({}, infinity=True)
    library.add(found.get("lemmas", []))
    check_point(claim, found, library)


def test_the_screen_tells_an_edit_that_mends_from_one_that_does_not():
    witness = {"a": "1", "P[X == 1]": "1/2", "P[X == -1]": "1/2"}

    def at(claim, assume="a > 0"):
        return standing(statement(claim, assume, random="X"), witness)

    assert at("P[X >= a] <= E[X]/a").fails
    assert at("P[X >= a] <= E[X**2]/2").slacks == (0,) and not at("P[X >= a] <= E[X**2]/2").fails
    assert not at("P[X >= a] <= E[X]/a", "X >= 0").meets
    assert not at("E[log(X)] <= 0").defined
    assert not at("a < 0", "E[exp(s*X)] <= exp(s**2/3) for all s").meets
    assert at("b <= 0") is None
