"""The prover on statements that call for each of its strategies. Each verdict is replayed from its certificate."""

import json
from fractions import Fraction

import mpmath
import pytest

from benchmarks import oracle
from rvc_verify import Verdict, prove
from rvc_verify.decide.api import Lemma, decide
from rvc_verify.decide.certify import general_lemma
from rvc_verify.kernel import Rejected, replay
from rvc_verify.language import Statement, Symbol
from rvc_verify.prover.lemmas.library import general_lemmas

PATIENT = 60  # seconds; the search counts its work, so a slow machine finds the same proof later

# claim | assumptions | integers
TRUE = {
    "linear": "a + 3*c > 2*b - 1 | a > b, c >= b/3 |",
    "products of facts": "u*x + v*y > u*y + v*x | u > v, x > y |",
    "polynomial with no root": "x**6 - 3*x**3 + x + 2 > 0 | |",
    "squares": "a**4 + b**4 + c**4 + d**4 >= 4*a*b*c*d | |",
    "Cauchy-Schwarz": "a*c + b*d <= sqrt(a**2 + b**2)*sqrt(c**2 + d**2) | |",
    "Schur": "a*(a - b)*(a - c) + b*(b - a)*(b - c) + c*(c - a)*(c - b) >= 0 | a >= 0, b >= 0, c >= 0 |",
    "an equation among the assumptions": "x*y*z <= 1/27 | x >= 0, y >= 0, z >= 0, x + y + z == 1 |",
    "pieces": "abs(max(a, b) - max(c, d)) <= max(abs(a - c), abs(b - d)) | |",
    "pieces in an assumption": "(1 - y*f)/2 == min(1, abs(y - f)) | abs(y) == 1, abs(f) == 1 |",
    "laws of logs": "log(a*b**2/c) == log(a) + 2*log(b) - log(c) | a > 0, b > 0, c > 0 |",
    "laws of exponentials": "exp(x/2)*exp(x/3 + y) == exp(5*x/6)*e**y | |",
    "laws of roots": "sqrt(8*a/b) == 2*sqrt(2)*sqrt(a*b)/b | a >= 0, b > 0 |",
    "a zero of high order": "log((exp(x) + exp(-x))/2) >= x**2/2 - x**4/12 | |",
    "two points of equality": "1 - exp(-x) >= (1 - 1/e)*min(x, 1) | x >= 0 |",
    "slack in a box": "log(1 + x) >= x - x**2 | x >= -0.68 |",
    "singular ends": "-p*log2(p) - (1 - p)*log2(1 - p) >= 4*p*(1 - p) | 0 < p < 1 |",
    "a limit at infinity": "(1 + 1/n)**(n + 1) >= e | n >= 1 | n",
    "a stationary point": "x*y <= x*log(x) - x + exp(y) | x > 0 |",
    "concavity": "exp(t*x) <= 1 + x*(exp(t) - 1) | 0 <= x <= 1 |",
    "real powers": "a*b <= a**p/p + b**q/q | a > 0, b > 0, p > 1, q > 1, 1/p + 1/q == 1 |",
    "a base that may be 0": "(1 + x)**r >= 1 + r*x | x >= -1, r >= 1 |",
    "a negative base": "x**(2*n) >= 0 | n >= 0 | n",
    "cube roots": "(a*b*c)**(1/3) <= (a + b + c)/3 | a >= 0, b >= 0, c >= 0 |",
    "a transcendental assumption": "x <= 2 | exp(x) <= 3*x + 1 |",
    "an assumption to square": "(sqrt(a) + 3*sqrt(b))**2 < c | sqrt(a) + 3*sqrt(b) < sqrt(c) |",
    "an assumption brings its domain": "x > 0 | log(x) > -5 |",
    "a log that the normal form takes apart": "1/log(sqrt(n))**3 <= 0.000675 | n >= 89693**2 |",
    "a log of a product in a denominator": "1/log(sqrt(x*y**3)) <= 1 | x >= 3, y >= 2 |",
    "shifted and scaled": "log(3*x/7 + 2) <= 3*x/7 + 1 | 3*x/7 + 2 > 0 |",
    "only for integers": "n**(1/n) <= 3**(1/3) | n >= 1 | n",
    "no whole root": "n*(n + 1) != 1 | | n",
    "many variables": " + ".join(f"x{k}**2" for k in range(25)) + " >= 0 | |",
    "floor and ceil": "floor(n/2) + ceil(n/2) == n | | n",
    "induction": "Sum(1/i, (i, 1, n)) <= 1 + log(n) | n >= 1 | n",
    "a shifted induction": "Sum(1/i, (i, 1, n + 4)) >= log(n + 5) | n >= -3 | n",
    "a few values": "factorial(n) <= 3**n | 0 <= n <= 6 | n",
    "a long sum as a constant": "x*Sum(sqrt(i), (i, 1, 80)) >= 400 | x >= 1 |",
    "a long sum at one length": "Sum(sqrt(i), (i, 1, n)) > 400 | n == 80 | n",
    "a series": "Sum(i/2**i, (i, 1, n)) <= 2 | n >= 1 | n",
    "the last term of a sum": "Sum(binomial(n, i), (i, 0, d)) >= binomial(n, d) | 1 <= d <= n | n d",
    "a guessed parameter": "binomial(n, k) <= (e*n/k)**k | 1 <= k <= n | n k",
    "Stirling": "factorial(n) >= (n/e)**n | n >= 1 | n",
    "Stirling below 0": "factorial(a - 1) <= 2*a**a | a >= 3/4 |",
    "one column of the triangle": "Sum(binomial(n, i), (i, 0, d)) <= Sum(binomial(3*n, i), (i, 0, d)) | n >= 0 | n d",
    "the mean of a row": "Sum(i*binomial(n, i), (i, 0, n)) <= n*2**n | n >= 0 | n",
    "a strict bound on a telescoping sum": "Sum(1/(4*i**2 - 1), (i, 1, n)) < 1/2 | n >= 1 | n",
    "an equation to homogenise with": "a + b + c >= 9*a*b*c | a > 0, b > 0, c > 0, a*b + b*c + c*a == 1 |",
    "a strict inequality by orderings": "a**3 + 2*b**3 + 2*c**3 > a*b*(a + c) + b*c**2 | a > 0, b > 0, c > 0 |",
    "a bound on a square": "exp(c*x) <= exp(sqrt(3)*x) | c >= 0, c**2 <= 3, x >= 0 |",
    "the first value of a floor": "floor(x) > x/3 | x >= 1 |",
    "neighbouring coefficients": "binomial(2*n + 2, n + 1) <= 4*binomial(2*n, n) | n >= 0 | n",
    "neighbouring factorials": "factorial(n + 3) >= 6*factorial(n) | n >= 0 | n",
    "one row of the triangle": "binomial(2*n, k) <= binomial(2*n, n) | n >= 0 | n k",
    "a coefficient under a log": "log(binomial(n, k)) <= k*log(e*n/k) | 1 <= k <= n | n k",
    "a sharp bound on a coefficient": "binomial(2*n, n) >= 4**n/sqrt(pi*(n + 1/2)) | n >= 1 | n",
    "a denominator that solving would hide": "1/(a*b + 2*b*c) > 0 | a > 0, b > 0, c > 0, a*b + b*c + c*a == 1 |",
    "a floor as the limit of a sum": "Sum(1/sqrt(i), (i, 1, floor(x))) <= 2*sqrt(x) | x >= 1 |",
    "a geometric sum whose ratio may be 0": "Sum(x**i, (i, 0, n - 1)) <= 1/(1 - x) | 0 <= x < 1, n >= 0 | n",
}
OTHERS = {
    "x**2 > 0 | |": ("refuted", {"x": "0"}),
    "n**2 >= 2*n | n >= 1 | n": ("refuted", {"n": "1"}),
    "x**2 != 3 | x > 0 |": ("refuted", {"x": "sqrt(3)"}),
    "0*log(x) == 0 | 0 <= x <= 1 |": ("undefined", {"x": "0"}),
    "1/(sqrt(2)**2 - 2) > 0 | |": ("undefined", {}),
    "x > 0 | x**2 + y**2 < 2*x*y |": ("vacuous", None),
    "n > 0 | 2*n == 1 | n": ("vacuous", None),
    "x > 5 | exp(x) < x |": ("vacuous", None),
}


def decided(row, **options):
    claim, assume, integers = (part.strip() for part in row.split("|"))
    return prove(claim, assume.split(", ") if assume else [], integers.split(), PATIENT, advise=False, **options)


@pytest.mark.parametrize("row", TRUE.values(), ids=TRUE)
def test_true_statements_are_proved_without_hints(row):
    result = decided(row)
    assert result.verdict == "proved", result.stuck
    assert replay(json.loads(json.dumps(result.certificate))).verdict == Verdict.PROVED
    assert 0 < len(result.proof) <= 30
    for step in result.proof:
        assert step["words"].count("{}") == len(step["formulas"])


@pytest.mark.parametrize("row", OTHERS)
def test_other_verdicts(row):
    result = decided(row)
    assert (result.verdict, result.witness) == OTHERS[row]
    assert replay(result.certificate).verdict == result.verdict


@pytest.mark.parametrize("name", general_lemmas())
def test_each_library_lemma_is_proved_from_those_before_it(name):
    lemma = general_lemma(name)
    assert all("steps" in entry for entry in lemma.certificate["lemmas"])
    entry = {"id": name, **lemma.statement.to_json(), **lemma.certificate}
    check = prove("0 < 1").certificate | {"lemmas": [*lemma.certificate["lemmas"], entry]}
    assert replay(check).verdict == Verdict.PROVED  # the kernel checks every lemma that a certificate lists


def test_each_link_of_a_chain_has_its_verdict():
    result = decided("0 <= x**2 < x**2 + 1 <= x | |")
    assert [link.verdict for link in result.links] == ["proved", "proved", "refuted"]
    assert result.verdict == "refuted"
    whole = decided("x/(1 + x) <= log(1 + x) <= x | x > -1 |")
    assert whole.verdict == replay(whole.certificate).verdict == "proved"


def test_a_link_that_is_false_shows_whatever_the_other_links_mention():
    with_class = decide(Statement.parse("x**2 > 0 < size(F)", classes=["F"]), timeout=PATIENT)
    assert (with_class.verdict, with_class.witness["x"]) == ("refuted", "0")
    symbols = {"f": Symbol(0)}
    false = {"false": Lemma(Statement.parse("x**2 > f - f", symbols=symbols), None)}
    chain = Statement.parse("0 < x**2 <= x**2 + f**2", symbols=symbols)
    result = decide(chain, hints=["use false with x = x"], lemmas=false, timeout=PATIENT)
    assert (result.verdict, result.links[0].verdict) == ("unknown", "refuted")


def test_both_sides_are_shown_to_any_precision():
    result = decided("exp(x) <= 2 | x == 1 |", digits=40)
    assert result.sides["left"] == "2.718281828459045235360287471352662497757"
    assert decided("exp(x) >= 1 + x + 1e-40 | |").sides["difference"] == "-1e-40"


@pytest.mark.parametrize("summand", ["1/sqrt(i)", "log(i)/i", "(-1)**i*exp(1/i)"])
def test_a_long_sum_of_irrational_terms_is_enclosed_as_mpmath_has_it(summand):
    with mpmath.workdps(60):
        terms = (oracle.value(oracle.tree(summand), {"i": Fraction(i)}) for i in range(1, 901))
        near = mpmath.nstr(mpmath.fsum(terms), 50)
    total = f"Sum({summand}, (i, 1, 900))"
    assert decided(f"abs({total} - {near}) < 1e-45 | |").verdict == "proved"
    assert decided(f"abs({total} - {near}) > 1e-45 | |").verdict == "refuted"
    assert decided(f"0*Sum({summand}/(i - 700), (i, 1, 900)) == 0 | |").verdict == "undefined"


def test_hints_carry_an_induction():
    hints = ["induction n", "cases n >= 1", "use this with n = n - 1"]
    assert decided("Sum(2*i - 1, (i, 1, n)) == n**2 | n >= 0 | n", hints=hints).verdict == "proved"


def test_a_false_hint_proves_nothing():
    result = decided("x**2 >= x | x >= 0 |", hints=["have x >= 1"])
    assert result.verdict == "refuted"


def test_unknown_says_what_remained_and_which_hint_failed():
    # True, since sqrt(2) is irrational; the prover knows no number theory.
    result = prove("n**2 != 2*m**2", ["m >= 1"], ["n", "m"], timeout=4, hints=["have n > m + 5"])
    assert result.verdict == "unknown"
    assert result.certificate is None
    assert result.stuck["failed_hints"] == ["have n > m + 5"]
    assert "points" in result.stuck["searched"]
    assert "fault" not in result.stuck["searched"]
    assert set(result.stuck["goal"].split(" != ")) == {"n**2", "2*m**2"}


def test_the_same_statement_gives_the_same_certificate():
    row = TRUE["two points of equality"]
    assert decided(row).certificate == decided(row).certificate


def test_trust_is_what_the_proof_needs():
    f = {"f": Symbol(1)}
    lemmas = {
        "positive": Lemma(Statement.parse("f(x) >= 1", symbols=f), None),
        "bounded": Lemma(Statement.parse("f(x) <= 9", symbols=f), None),
        "idle": Lemma(Statement.parse("x**2 >= 0"), None),
    }
    hints = ["use idle", "use bounded", "use positive"]
    result = decide(Statement.parse("f(x) + x**2 > 0", symbols=f), hints=hints, lemmas=lemmas, timeout=PATIENT)
    assert (result.verdict, result.rests_on) == ("conditional", ["positive"])


def test_a_lemma_seen_before_is_checked_again_when_what_it_used_has_changed():
    cited = Lemma(Statement.parse("f(x) >= 1", symbols={"f": Symbol(1)}), None)
    first = Statement.parse("f(x) > 0", symbols=cited.statement.symbols)
    proved = Lemma(first, decide(first, hints=["use cited"], lemmas={"cited": cited}, timeout=PATIENT).certificate)
    second = Statement.parse("f(x) > -1", symbols=first.symbols)
    certificate = decide(second, hints=["use first"], lemmas={"first": proved}, timeout=PATIENT).certificate
    assert replay(certificate).rests_on == ["cited"]
    certificate["lemmas"][0]["claim"] = "f(x) >= -1"
    with pytest.raises(Rejected):
        replay(certificate)
