"""Proofs are written in the author's terms, and what is written has the value that was meant."""

import json
from fractions import Fraction
from math import inf

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import oracle
from rvc_verify.cli import main
from rvc_verify.decide.schedule import Attempt
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import log
from rvc_verify.language import Comparison, Statement, Var, parse_term
from rvc_verify.prover.algebra.simplify import simplify
from rvc_verify.prover.deepening import new_search
from rvc_verify.prover.explain import written
from rvc_verify.prover.hint_runner import quietly, start
from rvc_verify.prover.lemmas.library import library
from rvc_verify.prover.steps import Applied
from rvc_verify.prover.wording.vocabulary import Abbreviation

POINT = {"x": Fraction(7, 3), "y": Fraction(2, 5), "n": Fraction(4)}


def rewritten(source, **defined):
    """The term, after the search has simplified it."""
    statement = Statement.parse(f"{source} > x + y + n", ["x > 2", "0 < y < 1", "n >= 1"], ["n"])
    names = tuple(Abbreviation(Var(name), parse_term(body)) for name, body in defined.items())
    proof = start(statement, new_search(library(), inf), 1)
    value = proof.read(statement.show[0].left, {}, quietly)
    return written(simplify(proof, value), proof.context, statement, names)


@pytest.mark.parametrize(
    "source",
    [
        "x*2**(-n)",
        "x*4**n",
        "(x/y)**n",
        "log(2*x/y)",
        "sqrt(2*x*y)",
        "ceil(x) + 1",
        "log(exp(x) + 1)",
        "max(x, 3*y)",
        "Sum(1/t, (t, 1, n)) + 1/x",
        "(1 - y)*log(1 - y)",
        "sqrt((log(x) + 1)/(2*n))",
        "sqrt(1 - y**2)",
        "x*log(10)",
        "exp(-2/3)",
    ],
)
def test_a_term_comes_back_as_the_author_wrote_it(source):
    assert rewritten(source) in (source, source.replace("x, 3*y", "3*y, x"))


@pytest.mark.parametrize(("source", "expected"), [("2*x/sqrt(x)", "2*sqrt(x)"), ("y/sqrt(x)", "y/sqrt(x)")])
def test_a_root_cancels_against_its_radicand(source, expected):
    assert rewritten(source) == expected


POSITIVE = st.recursive(
    st.sampled_from(["x", "y", "n", "2", "(1 - y)", "(x - 1)", "ceil(x)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["({} + {})", "({}*{})", "({}/{})", "sqrt({}*{})", "{}**(y*{})", "exp(-{}/{})", "log(1 + {})"]),
        inner.map("({})".format),
        inner,
    ),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(POSITIVE, POSITIVE)
def test_what_is_written_has_the_same_value(a, b):
    source = f"{a} - {b}"
    with mpmath.workdps(40):
        meant, shown = (mpmath.mpf(1) * oracle.value(oracle.tree(s), POINT) for s in (source, rewritten(source)))
        assert mpmath.almosteq(meant, shown, 1e-25, 1e-25)


@pytest.mark.parametrize(
    ("source", "body", "expected"),
    [
        ("log(1 + x*2**(-n))", "x*2**(-n)", "log(A + 1)"),
        ("x*2**(-n - 1)", "x*2**(-n)", "A/2"),
        ("y*log(x*2**(-n))", "x*2**(-n)", "y*log(A)"),
        ("y/sqrt(8*log(x)/n)", "sqrt(8*log(x)/n)", "y/A"),
        ("sqrt(2*log(x/y) + 2*n)", "log(x/y) + n", "sqrt(2*A)"),
        ("x + 1", "x", "x + 1"),
    ],
)
def test_a_defined_name_is_put_back(source, body, expected):
    assert rewritten(source, A=body) == expected


@settings(derandomize=True, deadline=None, max_examples=40)
@given(POSITIVE, POSITIVE, st.sampled_from(["{a}*{b}", "{b}/{a}", "{b} - 2*{a}", "log({a}*{b})", "sqrt({b}/{a})"]))
def test_what_is_written_with_a_name_has_the_same_value(a, b, form):
    source = form.format(a=f"({a})", b=f"({b})")
    spelt_out = rewritten(source, A=a).replace("A", f"({a})")
    with mpmath.workdps(40):
        meant, shown = (mpmath.mpf(1) * oracle.value(oracle.tree(s), POINT) for s in (source, spelt_out))
        assert mpmath.almosteq(meant, shown, 1e-25, 1e-25)


def test_a_variable_of_the_proof_hides_an_abbreviation():
    statement = Statement.parse("log(x) <= t*log(x)", ["x > 1", "t >= 1"])
    context, value = start(statement, new_search(library(), inf), 1).context, evaluate(parse_term("log(x)"), {})
    shown = [written(value, context, statement, (Abbreviation(Var(name), parse_term("log(x)")),)) for name in "At"]
    assert shown == ["A", "log(x)"]


def test_a_claim_file_keeps_its_definitions_in_proofs_and_stuck_goals(tmp_path):
    (tmp_path / "paper.toml").write_text(
        """
        [symbol.N]
        arity = 1
        meaning = 'a covering number'
        [define]
        'H(m)' = 'Sum(1/t, (t, 1, m))'
        'eps(k)' = '3*2**(-k)'
        [claim.harmonic]
        integers = ['n']
        assume = ['n >= 1']
        show = 'H(n) <= 1 + log(n)'
        [claim.open]
        integers = ['i']
        assume = ['i >= 0', 'N(eps(i)) >= 1']
        show = 'log(N(eps(i))) <= i'
        """
    )
    main(["verify", str(tmp_path / "paper.toml"), "--out", str(tmp_path / "out")])
    harmonic, unknown = json.loads((tmp_path / "out" / "report.json").read_text())["claims"]
    assert ["H(n) == H(n - 1) + 1/n"] in [line["formulas"] for line in harmonic["proof"]]
    assert unknown["stuck"]["goal"] == "i >= log(N(eps(i)))"
    assert "N(eps(i)) >= 1" in unknown["stuck"]["given"]


def lines_of(claim, *assume, **declared):
    result = Attempt(Statement.parse(claim, assume, **declared), inf).prove(inf, inf)
    return [line["words"].format(*line["formulas"]) for line in result.proof]


def test_squaring_shows_what_it_leaves():
    first = lines_of("2*sqrt(a*b) <= a + b", "a >= 0", "b >= 0")[0]
    assert first.endswith("it is enough that (a - b)**2 >= 0.")


def test_two_bounds_of_one_lemma_make_one_chain():
    (line,) = lines_of("factorial(x - 1) >= sqrt(2*pi/x)*(x/e)**x", "x > 0")
    assert " < factorial(x - 1) < " in line


def test_the_arithmetic_in_an_instance_of_a_lemma_is_done():
    statement = Statement.parse("binomial(n, k) <= 2**n", ["n >= 0"], ["n", "k"])
    (line,) = Attempt(statement, inf).prove(inf, inf).proof
    assert (line["use"], line["formulas"]) == ("binomial-chernoff", ["binomial(n, k) <= 2**n"])


def test_a_lemma_about_sequences_has_its_arithmetic_done_and_the_authors_index():
    assume = ["K >= 1", "N[k] >= 0 for k in 1..K", "Sum(N[k], (k, 1, K)) == T"]
    first = lines_of("Sum(sqrt(N[k]), (k, 1, K)) <= sqrt(K*T)", *assume, integers=["K"])[0]
    assert first == "By sum-roots: Sum(sqrt(N[k]), (k, 1, K))**2 <= K*Sum(N[k], (k, 1, K))."


def test_a_lemma_that_reads_as_a_tautology_is_left_out():
    lines = lines_of("binomial(2*n, n) >= 4**n/(2*sqrt(n))", "n >= 1", integers=["n"])
    assert not any("binomial-symmetry" in line for line in lines)


def instance(source, claim, *assume, abbreviations=()):
    """How the side of a lemma is shown in a proof of the claim."""
    statement = Statement.parse(claim, assume)
    context = start(statement, new_search(library(), inf), 1).context
    link = Comparison(parse_term(source), ">", Var("z"))
    return written(Applied((link,), {}), context, statement, abbreviations).removesuffix(" > z")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("sqrt(log(2) - log(abs(x)))", "sqrt(log(2/x))"),
        ("(1 + y)*x", "(1 + y)*x"),
        ("exp(-(x*y))", "exp(-x*y)"),
        ("log(abs(x))*log(abs(y))", "log(x)*log(abs(y))"),
        ("Sum(log(abs(x)), (x, -n, -1))", "Sum(log(abs(t)), (t, -n, -1))"),
        ("Sum(1/Sum(a[j], (j, 1, i)), (i, 1, m))", "Sum(1/Sum(a[s], (s, 1, t)), (t, 1, m))"),
        ("Max(Sum(b[s, i], (i, 1, s)), (s, 1, n))", "Max(Sum(b[t, s], (s, 1, t)), (t, 1, n))"),
        ("Sum(a[i], (i, 1, t))", "Sum(a[s], (s, 1, t))"),
        ("Integral(u, (u, 0, n))", "Integral(u, (u, 0, n))"),
    ],
)
def test_an_instance_of_a_lemma_is_in_the_authors_terms(source, expected):
    assert instance(source, "Sum(1/Sum(a[s], (s, 1, t)), (t, 1, n)) <= log(2/x) + y", "x > 0") == expected


def test_the_induction_hypothesis_keeps_a_defined_name():
    pulls = Abbreviation(parse_term("pulls[k]"), parse_term("log(k)*2**(-k)"), ("k",))
    assert instance("log(n - 1)*2**(-(n - 1))", "n > 0", abbreviations=(pulls,)) == "pulls[n - 1]"


def test_a_formula_over_a_range_keeps_a_defined_name():
    statement = Statement.parse("n > 0", ["log(Sum(w[t, i], (i, 1, n))) <= t for t in 1..T"], ["n", "T"])
    total = Abbreviation(parse_term("W[s]"), parse_term("Sum(w[s, i], (i, 1, n))"), ("s",))
    context = start(statement, new_search(library(), inf), 1).context
    assert written(statement.general[0], context, statement, (total,)) == "log(W[t]) <= t for t in 1..T"


def test_exponentiating_keeps_both_sides_where_they_differ_by_a_number():
    assert lines_of("log(n + 1) >= log(n)", "n > 0") == ["Exponentiate: it is enough that n + 1 >= n."]


def test_an_induction_introduces_the_letter_that_its_cases_use():
    assume = "T >= 1", "a[1] > 0", "a[t + 1] >= a[t]**2 for t in 1..T"
    heading, first_case, *_ = lines_of("a[T] > 0", *assume, integers=["T"])
    assert (heading, first_case) == ("By induction on k from 1 to T: a[k] > 0.", "Case k == 1:")


def test_an_instance_of_a_hypothesis_says_where_it_is_taken():
    smooth = "f(v) <= f(u) + dot(g(u), v - u) + L/2*norm(v - u)**2 for all u, v"
    declared = {"vectors": ["x", "u", "v", "g"], "functions": ["f", "g"]}
    lines = lines_of("f(x - g(x)/L) <= f(x) - norm(g(x))**2/(2*L)", "L > 0", smooth, **declared)
    assert lines == ["This is the hypothesis at u = x, v = x - g(x)/L."]


def test_a_divisor_stays_below_the_line_at_each_outcome():
    lines = lines_of("P[X >= t] <= E[exp(s*X)]/exp(s*t)", "s > 0", random=["X"])
    assert any("exp(s*X)/exp(" in line for line in lines)


def test_the_size_of_a_class_needs_no_bars_under_a_log():
    statement = Statement.parse("size(F) >= 1", classes=["F"])
    context = start(statement, new_search(library(), inf), 1).context
    value = evaluate(statement.show[0].left, {})
    assert written(log(value), context, statement) == "log(size(F))"


def test_a_name_for_a_positive_term_needs_no_bars_under_a_log():
    name = Abbreviation(Var("N"), parse_term("x + 1"))
    assert instance("1 - (1 - log(x + 1))", "x > 0", "x > 0", abbreviations=(name,)) == "log(N)"
