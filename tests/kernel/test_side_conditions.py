"""Side conditions that another check usually reaches first. Each row is rejected by its own condition alone."""

import pytest

from rvc_verify.kernel import Rejected, replay
from rvc_verify.kernel.rules import statements
from rvc_verify.language import Lambda, Sort, Statement, Var
from tests.kernel.richer_writing import (
    after,
    antiderivative,
    arith,
    certificate,
    converges,
    define,
    exhaust,
    general,
    instance,
    law,
    product,
    stated,
    step,
    subproof,
    substitution,
    swap,
    termwise,
    tower,
    use,
)
from tests.kernel.test_richer_rules import CHOSEN, DEFINED, NAMED, SERIES, TWO, UNKNOWN, A, d

ROOT, TAIL = "sqrt is not known to be defined", "Integral(f(t), (t, 0, oo))"
ENDLESS, GIVEN = "independent(X[i] for i in -oo..oo)", "E[X[i] | Y] == E[X[i] | Y] for i in 1..oo"
UP_TO_Z = "Sum(E[X[i] | Y], (i, 1, floor(z)))"
ANY_TWO, AT_RANDOM = "independent(s, t) for all s, t", "cannot be taken at a random term"
BACKWARDS = "Sum(Integral(a[i]*t, (t, 1, 0)), (i, 1, n))"

# Assumptions, steps, and the reason for rejecting the last one.
REFUSED = {
    "termwise: an undefined hole": (d("n", "c"), [termwise("1 @ Sum(sqrt(c)*a[i], (i, 1, n))")], ROOT),
    "termwise: an undefined coefficient": (d(A, "c"), [termwise(f"sqrt(c) @ {A}")], ROOT),
    "termwise: a coefficient that moves": (d(A), [termwise(f"a[k] @ {A}")], "not a variable"),
    "term: an undefined index": (
        d("Sum(a[i], (i, 0, oo))", "c"),
        [step("term", value="Sum(a[i], (i, 0, oo))", index="floor(sqrt(c))**2")],
        ROOT,
    ),
    "split: an undefined hole": (
        f"0 <= m <= n; {d('Sum(sqrt(c)*a[i], (i, 1, m))', 'Sum(sqrt(c)*a[i], (i, m + 1, n))')}",
        [step("split_sum", value="Sum(sqrt(c)*a[i], (i, 1, n))", middle="m")],
        ROOT,
    ),
    "split: an undefined middle": (d(TAIL, "c"), [step("split_sum", value=TAIL, middle="sqrt(c)")], ROOT),
    "split: between two terms": (d(SERIES), [step("split_sum", value=SERIES, middle="3/2")], "is whole"),
    "substitution: a scale that moves": (d(TAIL), [substitution(TAIL, TAIL, "exp(k)", "0")], "not a variable"),
    "substitution: an undefined hole": (
        d(A, "c"),
        [substitution(A, "Sum(a[i] + (i - i)*sqrt(c), (i, 1, n))", "1", "0")],
        ROOT,
    ),
    "swap: means that may be infinite": (
        d("X[n]"),
        [swap("Sum(E[X[i]], (i, 1, n))", "E[Sum(X[i], (i, 1, n))]", termwise("1 @ Sum(X[i], (i, 1, n))", name="j"))],
        DEFINED,
    ),
    "swap: reversed limits": (d(BACKWARDS), [swap(BACKWARDS, "Integral(Sum(a[i]*t, (i, 1, n)), (t, 1, 0))")], UNKNOWN),
    "swap: a chosen name": (
        f"{GIVEN}; {d('X')}",
        [NAMED, termwise(f"1 @ {UP_TO_Z}", instance(GIVEN, "k")), swap(UP_TO_Z, "E[Sum(X[i], (i, 1, floor(z))) | Y]")],
        CHOSEN,
    ),
    "converges: reversed limits": ("", [converges("Integral(t - t, (t, 1, 0))")], UNKNOWN),
    "converges: a vector for a bound": (d("X", "norm(x)"), [converges("E[X]", "", "x @ 1")], "not a vector"),
    "exhaust: a start that is not whole": (d("c"), [exhaust("Sum(a[i]**2, (i, c, oo))", "3")], "Sum to oo is not"),
    "exhaust: an undefined partial sum": ("", [exhaust("Sum(a[i]**2, (i, 1, oo))", "3")], DEFINED),
    "antiderivative: reversed limits": ("", [antiderivative("Integral(t, (t, 1, 0))", "k**2/2")], UNKNOWN),
    "written: an undefined hole": (d("E[X*sqrt(c)]"), [step("written", formula=d("E[X*sqrt(c)]"), at=[])], ROOT),
    "general: a random range of members": (
        f"{ENDLESS}; {d('K')}",
        [general("independent(X[i] for i in 1..K)", "k; l", instance(ENDLESS))],
        "cannot be random",
    ),
    "general: an undefined member": (
        f"{ENDLESS}; {d('c')}",
        [instance(ENDLESS), general("independent(X[floor(sqrt(c))], X[floor(sqrt(c)) + 1])", "")],
        ROOT,
    ),
    "general: a member that cancels only where it is defined": (
        TWO,
        [instance(TWO), general("independent(X + Y*(1 - binomial(c, c)), Y) for all c", "c")],
        "binomial is not known to be defined",
    ),
    "general: a family that cancels only where it is defined": (
        f"{ENDLESS}; {d('Y')}",
        [instance(ENDLESS), general("independent(X[i] + Y*(1 - binomial(i, i)) for i in -2..2)", "k; l")],
        "binomial is not known to be defined",
    ),
    "instance: independent numbers, taken at random terms": (
        d("X", "Y"),
        [general(ANY_TWO, "s; t"), instance(ANY_TWO, "X; Y")],
        AT_RANDOM,
    ),
    "instance: a family of numbers, taken at a random index": (
        f"independent(i*j for i in 1..2) for j in -oo..oo; {d('K')}",
        [instance("independent(i*j for i in 1..2) for j in -oo..oo", "K")],
        AT_RANDOM,
    ),
    "product: an undefined hole": (
        f"{TWO}; {d('E[X]', 'E[Y]', 'c')}",
        [instance(TWO), product("E[X*Y + (X - X)*sqrt(c)]", "E[X]", "E[Y]")],
        ROOT,
    ),
    "tower: a plain mean that is not defined": (d("E[X | Y]"), [tower("E[E[X | Y]]", "E[X]")], DEFINED),
    "tower: an undefined hole": (
        d("E[sqrt(c)*X | Y]", "E[sqrt(c)*X]"),
        [tower("E[E[sqrt(c)*X | Y]]", "E[sqrt(c)*X]")],
        ROOT,
    ),
    "tower: a chosen name": (
        f"0 <= Z <= 1; {d('X', 'Y')}",
        [
            define("z", "Z"),
            arith("z - Z", "Z"),
            converges("E[z*Z | Y]", "", "z @ 1", arith("z; 1 - Z"), arith("z", "z; Z")),
            tower("E[E[z*Z | Y, X] | Y]", "E[z*Z | Y]"),
        ],
        CHOSEN,
    ),
    "either: defined in one case only": (
        d("c"),
        [step("either", value="sqrt(c)", pivot="c", relation=">=", first=[], second=[])],
        ROOT,
    ),
    "continuous: reversed limits": (
        "",
        [step("continuous", name="k", value="Integral(t, (t, 1, 0))", steps=[])],
        UNKNOWN,
    ),
    "continuous: a pole at an end": (
        "",
        [step("continuous", name="k", value="Integral(1/t, (t, 0, 1))", steps=[])],
        DEFINED,
    ),
    "continuous: any function": (
        d("f(0)"),
        [step("continuous", name="k", value="Integral(f(t), (t, 0, 1))", steps=[])],
        "continuous",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_step_without_its_side_condition_is_rejected(name):
    assume, steps, reason = REFUSED[name]
    with pytest.raises(Rejected, match=reason) as caught:
        after(assume, *steps)
    assert str(caught.value).startswith(f"step {len(steps)} ")


TERMS = {
    "takes 1 argument": Lambda(("s", "t"), Var("s")),
    "has the wrong sort": Lambda(("s",), Var("s", sort=Sort(random=True))),
}


@pytest.mark.parametrize("reason", TERMS)
def test_a_term_for_a_function_is_checked_even_if_no_reader_made_it(reason):
    with pytest.raises(Rejected, match=reason):
        statements.use(after("")[0], stated("f(0) == f(0)"), {}, {"f()": TERMS[reason]})


def test_a_witness_cannot_check_an_endless_independent_family():
    found = certificate("witness", "X[1] > 0", ENDLESS, laws=[law("X[i]", "0; 1/2", "1; 1/2")])
    with pytest.raises(Rejected, match="needs a finite range"):
        replay(found)


def test_a_sum_up_to_a_random_variable_called_oo_is_not_a_series():
    """No text can make oo such a limit, but the instance of a lemma can."""

    def about(limit, claim, *assume):
        return Statement.parse(claim, assume, integers=[limit], random=[limit, "X"]).to_json()

    finite, endless = "E[0*K + Sum(X[i], (i, 1, K))]", "E[0*oo + Sum(X[i], (i, 1, oo))]"
    is_empty = termwise("1 @ Sum(X[i], (i, 1, K))", arith("k - 1", "K - k", "-K"))
    steps = [step("written", formula=f"{finite} == {finite}", at=[]), termwise(f"1 @ {finite}", is_empty)]
    found = certificate(
        "proof",
        "0 == 0",
        point={"oo": "0"},
        point_steps=[converges("Sum(0, (i, 1, oo))")],
        lemmas=[{"id": "empty", **about("K", f"{finite} == 0", "K == 0"), "steps": steps}],
        steps=[use("empty", {"K": "oo", "X[i]": "X[i]"}, subproof())],
    )
    with pytest.raises(Rejected, match=r"^step 1 \(use\): E is defined only once"):
        replay(found | about("oo", f"{endless} == 0", "oo == 0", f"{endless} == {endless}"))
