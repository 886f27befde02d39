import itertools
import math
import time

import pytest

from rvc_verify import prove
from rvc_verify.decide.repairs import advise, kernel_proves, plausible, repairs
from rvc_verify.decide.schedule import Attempt, answers
from rvc_verify.language import Statement, chain_text, text
from rvc_verify.refuter import Refuter


def witness(statement):
    return {name: text(value) for name, value in next(Refuter(statement).candidates(2, math.inf)).items()}


def advice(claim, assume, integers, proves):
    statement = Statement.parse(claim, assume, integers)
    return advise(statement, witness(statement), proves, math.inf)


@pytest.mark.parametrize(
    ("claim", "assume", "integers", "words"),
    [
        ("exp(x) <= 1 + x + x**2", [], [], "true for x <= 1.79"),
        ("log(1 + x) >= x - x**2", ["x > -1"], [], "true for x >= -0.683"),
        (
            "Sum(1/k, (k, 1, n)) <= log(n)",
            ["n >= 1"],
            ["n"],
            "a term + 1 is missing: Sum(1/k, (k, 1, n)) <= log(n) + 1",
        ),
        ("x*log(x) >= x - 1", ["x >= 0"], [], "true for x > 0"),
        ("log(1 + exp(x)) <= log(2) + x/2 + x**2/8.05", [], [], "true with 8 in place of 8.05"),
        ("x*(1 - x)**2 <= 0.14", ["0 <= x <= 1"], [], "true with 0.149 in place of 0.14"),
        ("x + 3/x > 2*sqrt(3)", ["x > 0"], [], "true with >= in place of >"),
        ("k*log(e*m/k) >= k", ["k >= 1", "m >= 1"], ["k", "m"], "true if k <= m"),
        ("0 <= x**2 - x + 0.249 <= x**2 + 1", ["x >= 0"], [], "true with 1/4 in place of 0.249"),
        ("x + y <= 2.5", ["x <= 2.5", "y <= 0.1"], [], "true with 2.6 in place of 2.5: x + y <= 2.6"),
        ("0 < x**2 < x**2 + 1", [], [], "true with <= in place of <: 0 <= x**2"),
    ],
)
def test_the_first_guess_is_the_natural_repair(claim, assume, integers, words):
    assert advice(claim, assume, integers, lambda *_: True)[0]["words"] == words


def test_only_what_was_proved_is_offered():
    asked = []

    def second_only(statement):
        asked.append(statement.to_json())
        return len(asked) == 2

    (offered,) = advice("x*(1 - x)**2 <= 0.14", ["0 <= x <= 1"], [], second_only)
    assert offered["claim"] == asked[1]["claim"] == "x*(1 - x)**2 <= 0.15"
    assert advice("x*(1 - x)**2 <= 0.14", ["0 <= x <= 1"], [], lambda *_: False) == []


def test_nothing_is_attempted_after_the_deadline():
    assert advise(Statement.parse("x**2 > 0"), {"x": "0"}, lambda *_: True, time.monotonic() - 1) == []


def test_a_slow_machine_finds_the_same_repair(monkeypatch):
    monkeypatch.setattr(time, "monotonic", itertools.count(step=60).__next__)
    statement = Statement.parse("Sum(binomial(n, i), (i, 0, d)) <= (e*n/d)**d", ["n >= 1", "d >= 1"], ["n", "d"])
    *_, result = answers(Attempt(statement, math.inf), proving=True, advising=True)
    assert [repair["words"] for repair in result.advice] == ["true if d <= n"]


def test_a_repair_from_prove_can_be_pasted_back_and_proved():
    repair = prove("x*(1 - x) <= 0.2499", timeout=60).advice[0]
    assert repair["words"] == "true with 1/4 in place of 0.2499"
    assert prove(repair["claim"], repair["assume"], timeout=60).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "assume", "integers", "kind", "mended"),
    [
        ("(a + b)**2 <= a**2 + b**2", [], [], "factor", "(a + b)**2 <= 2*(a**2 + b**2)"),
        ("1 - 2*(1/2 - sqrt(x)) == sqrt(x)", ["x > 0"], [], "factor", "1 - 2*(1/2 - sqrt(x)) == 2*sqrt(x)"),
        ("4*x + 4 <= 4*sqrt(x**2 + 1)", [], [], "numeral", "4*x + 4 <= 4*sqrt(2)*sqrt(x**2 + 1)"),
        ("g**2*T <= G*T", ["0 <= g <= G", "T > 0"], [], "exponent", "g**2*T <= G**2*T"),
        ("(x - y)**2 == x**2 + 2*x*y + y**2", [], [], "sign", None),
        ("sqrt(x**2*y) == x*sqrt(y)", ["y >= 0"], [], "wrapper", "sqrt(x**2*y) == abs(x)*sqrt(y)"),
        (
            "Sum(2**k, (k, 1, n)) == 2**(n + 1) - 1",
            ["n >= 0"],
            ["n"],
            "limit",
            "Sum(2**k, (k, 0, n)) == 2**(n + 1) - 1",
        ),
        ("a/n + b/m == (a*m + b*m)/(n*m)", ["n > 0", "m > 0"], [], "variable", "a/n + b/m == (a*m + b*n)/(n*m)"),
    ],
)
def test_a_slip_is_undone(claim, assume, integers, kind, mended):
    statement = Statement.parse(claim, assume, integers)
    (repair,) = repairs(statement, witness(statement), kernel_proves(math.inf), math.inf)
    assert (repair.edit.kind, repair.tight) == (kind, True)
    assert mended in (None, chain_text(repair.statement.show))
    assert claim[slice(*repair.edit.span)].strip("()") == text(repair.edit.old).strip("()")


def test_an_edit_that_only_adds_slack_is_not_tight():
    statement = Statement.parse("x + 1 <= 0.9*(x + 1)", ["x > 0"])
    assert not next(plausible(statement, witness(statement), math.inf, ["factor"])).tight


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("sqrt(k/m) <= t", ["k >= 1", "m >= 1", "t > 0"]),
        ("2*a + 1 <= b", []),
        ("3*x <= 12", []),
        ("sqrt(a*b) >= (a + b)/2", ["a > 0", "b > 0"]),
    ],
)
def test_no_repair_restates_or_reverses_the_claim(claim, assume):
    for offered in advice(claim, assume, [], lambda *_: True):
        assert offered["edit"]["kind"] not in ("relation", "variable")
        if offered["edit"]["kind"] == "hypothesis":  # the claim can hold without it
            assert prove(offered["edit"]["new"], [*assume, claim], timeout=60, advise=False).verdict == "refuted"


@pytest.mark.parametrize(
    ("claim", "assume", "declared", "kinds", "words"),
    [
        ("Sum(b[k] - b[k - 1], (k, 1, n)) == b[n] - b[1]", ["n >= 1"], {"integers": "n"}, ["index"], "b[1] -> b[0]"),
        ("dot(u, v) <= norm(u)**2/2 + norm(v)/2", [], {"vectors": "uv"}, ["exponent"], "norm(v) -> norm(v)**2"),
        ("Sum(b[k], (k, 1, n)) >= b[1]", ["n >= 1"], {"integers": "n"}, ["hypothesis"], "if b[k] >= 0 for k in 1..n"),
    ],
)
def test_richer_claims_are_screened_through_the_kernel(claim, assume, declared, kinds, words):
    statement = Statement.parse(claim, assume, **declared)
    found = Attempt(statement, math.inf).refute(0).witness
    assert next(plausible(statement, found, math.inf, kinds)).edit.words == words


def test_a_bound_is_not_mended_by_making_it_negative():
    result = prove("P[X >= m] >= 1/4", ["E[X] == m", "0 <= X <= 1"], random=["X"], timeout=60)
    assert result.verdict == "refuted"
    assert [offered for offered in result.advice if offered["edit"]["kind"] in ("sign", "numeral")] == []
