"""Witnesses that are small models, and constants: what earns a verdict, and what must not."""

from fractions import Fraction
from math import comb

import pytest

from rvc_verify.kernel import Malformed, Rejected, replay
from tests.kernel.richer_writing import arith, certificate, cited, define, law, step, use

SIGN, BIT = ("1; 1/2", "-1; 1/2"), ("1; 1/2", "0; 1/2")
PARITY = law("X; Y; Z", "1; 1; 1; 1/4", "1; -1; -1; 1/4", "-1; 1; -1; 1/4", "-1; -1; 1; 1/4")
POLE = "Integral(1/t**2, (t, -1, 1))"
FAMILY = "independent(X[i] for i in 1..n)"


def witness(claim, assume="", point=None, *laws, **keys):
    return certificate("witness", claim, assume, point, laws=list(laws), **keys)


EARNED = {
    "a table": (
        witness("Sum(a[t], (t, 1, n)) > 3", "a[t] >= 1 for t in 1..n", {"n": "2", "a[t]": "t", "a[2]": "2"}),
        "refuted",
    ),
    "entries that are not given": (witness("a[n] > 0", "", {"n": "2", "a[1]": "1"}), "refuted"),
    "a guard that fails": (witness("a[1] > 0", "a[t] > 0 for t in 1..2 if t != 1", {"a[2]": "1"}), "refuted"),
    "the plane": (witness("dot(u, v) > 0", "norm(u) == norm(v)", {"u": "(3, 4)", "v": "(0, -5)"}), "refuted"),
    "a function": (
        witness(
            "f(x) > 1",
            "f(u) >= 0 for all u",
            {"x": "(1, 0)", "f(u)": "norm(u)**2"},
            point_proofs=[[arith("u_1**2", "u_2**2")]],
        ),
        "refuted",
    ),
    "a law": (witness("P[X >= 1] <= E[X]", "", {}, law("X", *SIGN)), "refuted"),
    "one outcome": (witness("X > 0", "", {}, law("X", *SIGN)), "refuted"),
    "pairwise independence": (witness("E[X*Y*Z] == 0", "independent(X, Y); independent(X, Z)", {}, PARITY), "refuted"),
    "an endless family of constants": (
        witness("X[1] > 1", "independent(X[i] for i in 1..oo)", {"X[t]": "t"}),
        "refuted",
    ),
    "a condition": (witness("E[X | Y] == E[X]", "", {"Y": "X"}, law("X", *SIGN)), "refuted"),
    "an undefined outcome": (witness("E[1/X] > 0", "", {}, law("X", *BIT)), "undefined"),
    "an empty Max": (witness("Max(a[i], (i, 1, n)) > 0", "", {"n": "0"}), "undefined"),
    "a pole": (witness(f"{POLE} > 0", undefined=[step("term", value=POLE, index="0")]), "undefined"),
    "every constant": (witness("y <= C", "", {"y": "C + 1"}), "refuted"),
    "a constant that works": (certificate("proof", "2 <= C", constant_values={"C": "e"}), "proved"),
}

UNKNOWN = "it is not known"
UNEARNED = {
    "an entry outside the hypothesis": (witness("a[1] > 1", "a[t] > 0 for t in 1..2", {"a[1]": "1"}), UNKNOWN),
    "a range from a fraction": (witness("a[1] > 1", "a[t] > 0 for t in 1/2..5/2", {"a[1]": "1"}), UNKNOWN),
    "an endless range": (witness("a[1] > 1", "a[t] > 0 for t in 1..oo", {"a[1]": "1"}), UNKNOWN),
    "a guard that holds": (witness("a[1] > 0", "a[t] > 0 for t in 1..2 if t != 2", {"a[2]": "1"}), UNKNOWN),
    "a guard at some outcomes": (witness("0 > 1", "X < 0 for t in 1..1 if X > 0", {}, law("X", *SIGN)), UNKNOWN),
    "a sequence that is not whole": (witness("w[1] > 1", "", {"w[1]": "1/2"}), "is whole"),
    "a formula that is not whole": (witness("w[1] > 1", "", {"w[t]": "t/2"}), "is whole"),
    "an entry given twice": (witness("a[1] > 1", "", {"a[1]": "0", "a[01]": "2"}), "given twice"),
    "two formulas": (witness("a[1] > 1", "", {"a[t]": "0", "a[s]": "2"}), "two formulas"),
    "a formula with a stranger": (witness("a[1] > y", "", {"a[t]": "y", "y": "1"}), "not a number"),
    "a formula that calls itself": (witness("a[1] > 1", "", {"a[t]": "a[t]"}), "not a number"),
    "for all, unproved": (witness("f(0) > 0", "f(s) >= 0 for all s", {"f(s)": "s"}), UNKNOWN),
    "for all, in the whole plane": (
        witness("norm(x) > 1", "dot(u, x)**2 == norm(u)**2 for all u", {"x": "(1, 0)"}),
        UNKNOWN,
    ),
    "a function with a pole": (witness("f(0) == f(0)", "", {"f(s)": "1/s"}), "not known to be defined"),
    "a random value for a plain name": (
        witness("E[y*X] == y*E[X]", "", {"y": "X"}, law("X", *SIGN)),
        "cannot be random",
    ),
    "a law for a plain name": (witness("E[y*X] == y*E[X]", "", {"X": "y"}, law("y", *SIGN)), "is not random"),
    "probabilities that add up to 2": (witness("E[X] <= 1", "X <= 1", {}, law("X", "1; 1", "1; 1")), "add up to 1"),
    "a negative probability": (witness("E[X] <= 1", "X <= 1", {}, law("X", "1; 2", "0; -1")), UNKNOWN),
    "an outcome that never happens": (witness("X > 0", "", {}, law("X", "1; 1", "0; 0")), UNKNOWN),
    "a random probability": (witness("X > 0", "", {}, law("X", "1; X", "0; 1 - X")), "cannot be random"),
    "a short row": (witness("X > 0", "", {}, law("X", "0; 1", "0")), "each row"),
    "a law that is not whole": (witness("K > 1", "", {}, law("K", "1/2; 1")), "is whole"),
    "a variable that is not whole": (witness("K > X", "", {"K": "X/2"}, law("X", *SIGN)), "is whole"),
    "a law's variable that a step calls whole": (
        witness("K >= 1", "K > 0", {"K": "W"}, law("W", "1/2; 1"), point_steps=[define("W", "1")]),
        "is whole",
    ),
    "a loaded draw": (witness("E[draw(1)] == 1/2", "", {}, law("draw(i)", "1; 1")), "a draw uniform"),
    "a draw": (witness("E[draw(1)] == 1/2"), "no law"),
    "a variable that is a draw": (witness("1 < 0 < E[1/X]", "X == draw(1)", {"X": "draw(1)"}), "depend on a draw"),
    "an infinite mean in another link": (witness("1 < 0 < E[1/draw(1)]"), "not plainly finite"),
    "a contradiction from a mean that is never finite": (
        certificate(
            "contradiction", "E[1/draw(1)] > 0", steps=[step("written", formula="E[1/draw(1)] == E[1/draw(1)]", at=[])]
        ),
        "does not write",
    ),
    "a loaded coin": (witness("E[coin(1)] == 0", "", {}, law("coin(i)", "1; 1")), "a coin is fair"),
    "a fair coin": (witness("E[coin(1)*coin(2)] == 0"), UNKNOWN),
    "two laws": (witness("X > 0", "", {}, law("X", *SIGN), law("X", *BIT)), "two laws"),
    "two laws of copies": (witness("X[1] > 0", "", {}, law("X[i]", *SIGN), law("X[j]", *BIT)), "two laws"),
    "copies beside a single variable": (witness("X[1] > Y", "", {}, law("X[i]; Y", "0; 0; 1")), "same named indices"),
    "an entry with no law": (witness("X[2] > 0", "", {}, law("X[1]", *SIGN)), "no law"),
    "a random index into a law": (witness("X[K] > X[1]", "", {}, law("X[i]", *SIGN), law("K", *BIT)), "no law"),
    "a random index under E": (
        witness("Sum(E[X*i], (i, K, K)) == K*E[X]", "", {"X": "1"}, law("K", *BIT)),
        "known|inside an expectation|termwise",
    ),
    "an assumption at one outcome only": (witness("E[X] > 0", "X > 0", {}, law("X", *SIGN)), UNKNOWN),
    "the same variable twice": (
        witness("E[X*Y] == 0", "independent(X, Y)", {"Y": "X"}, law("X", *SIGN)),
        "evidently independent",
    ),
    "pairwise only": (witness("E[X*Y*Z] == 0", "independent(X, Y, Z)", {}, PARITY), "evidently independent"),
    "the right outcomes, in the wrong shares": (
        witness("0 > 1", "independent(X, Y)", {}, law("X; Y", "0; 0; 1/2", "0; 1; 1/6", "1; 0; 1/6", "1; 1; 1/6")),
        "evidently independent",
    ),
    "an endless family of one variable": (
        witness("0 > 1", "independent(X[i] for i in 1..oo)", {"X[t]": "W"}, law("W", *SIGN)),
        "finite range",
    ),
    "a family of one variable": (
        witness("0 > 1", FAMILY, {"n": "2", "X[t]": "W"}, law("W", *SIGN)),
        "evidently independent",
    ),
    "conditions that only look different": (
        witness("E[X | Y] == 0", "", {}, law("X; Y", "1; 2; 1/2", "-1; sqrt(2)**2; 1/2")),
        "evidently different",
    ),
    "steps that end in no contradiction": (witness(f"{POLE} > 0", undefined=[]), "not been contradicted"),
    "a witness for small constants only": (witness("y <= C", "", {"y": "1000"}), UNKNOWN),
    "a witness that chooses the constant": (witness("y <= C", "", {"y": "2", "C": "1"}), "must give exactly"),
    "a constant with no value": (certificate("proof", "2 <= C"), "must give values"),
    "a constant that is not positive": (certificate("proof", "C <= 0", constant_values={"C": "0"}), UNKNOWN),
    "a constant that varies": (
        certificate("proof", "y <= C", point={"y": "1"}, constant_values={"C": "y"}),
        "not a number",
    ),
    "a constant that empties the region": (
        certificate(
            "proof", "y < 0", "1 <= y <= C", {"y": "1"}, constant_values={"C": "1/2"}, steps=[arith("y - 1", "1/2 - y")]
        ),
        UNKNOWN,
    ),
    "a point that rests on a citation": (
        witness(
            "0 <= 1",
            lemmas=[{"id": "a", **certificate("proof", "0 > 1"), "steps": None}],
            point_steps=[{"rule": "use", "id": "a", "with": {}}],
        ),
        "not an axiom",
    ),
}


@pytest.mark.parametrize("name", EARNED)
def test_a_model_earns_its_verdict(name):
    found, verdict = EARNED[name]
    assert replay(found).verdict == verdict


@pytest.mark.parametrize("name", UNEARNED)
def test_a_faulty_model_is_rejected(name):
    found, reason = UNEARNED[name]
    with pytest.raises(Rejected, match=reason):
        replay(found)


def proof_of_anything(mean, point):
    """All that can fail is the point, which must show that the claim speaks of some distribution."""
    return certificate("proof", f"{mean} < 0", "", point, lemmas=[cited("false", "0 > 1")], steps=[use("false", {})])


@pytest.mark.parametrize(
    ("mean", "point"),
    [
        ("E[1/draw(1)]", {}),
        ("Var[draw(1)**(-1/2)]", {}),
        ("E[draw(1)**y]", {"y": "-1"}),
        ("E[f(draw(1))]", {"f(s)": "1/s"}),
        ("E[exp(log(draw(1))**2)]", {}),
        ("E[2*abs(1/draw(1)) | coin(1)]", {}),
        ("E[1/E[draw(1) | draw(1)]]", {}),
        ("P[coin(1) > E[1/draw(1)]]", {}),
        ("Sum(E[Sum(1/draw(i), (i, 1, j))], (j, 1, n))", {"n": "1"}),
        ("E[Sum(1, (i, 1, floor(1/draw(1))))]", {}),
        ("E[unpack(draw(1), 1)]", {}),
        ("E[(1/draw(1))/2]", {}),
        ("E[1/Sum((1 + coin(i))*2**i, (i, -oo, 0))]", {}),
        ("E[f(draw(1))]", {"f(s)": "Integral(s/t, (t, 0, 1))"}),
        ("E[1/Sum((1 + coin(i))/2**i, (i, 1, oo))]", {}),
        ("E[1/Sum(indicator(draw(i) > 1/2)/2**i, (i, 1, oo))]", {}),
        ("E[Sum(indicator(i*draw(1) < 1), (i, 1, oo))]", {}),
        ("E[1/Sum(X[i]/2**i, (i, 1, oo))]", {"X[t]": "indicator(draw(t) > 1/2)"}),
        ("E[f(draw(1))]", {"f(s)": "1/Integral(indicator(t < s), (t, 0, 1))"}),
    ],
)
def test_a_mean_that_may_be_infinite_at_the_point_earns_no_proof(mean, point):
    with pytest.raises(Rejected, match="not plainly finite"):
        replay(proof_of_anything(mean, point))


@pytest.mark.parametrize(
    ("mean", "point"),
    [
        ("P[1/draw(1) > 2]", {}),
        ("E[exp(draw(1)**2/y) - Max(draw(i), (i, 1, 3))]", {"y": "1"}),
        ("E[1/(1 + indicator(1/draw(1) > 2))]", {}),
        ("E[f(1/draw(1))]", {"f(s)": "0"}),
        ("E[coin(1) | 1/draw(1)]", {}),
        ("E[log(2 + coin(1))]", {}),
        ("E[Sum(X/2**i, (i, 1, oo))]", {"X": "coin(1)"}),
        ("E[coin(1)*Integral(P[draw(1) > t], (t, 0, 1))]", {}),
    ],
)
def test_a_mean_that_is_bounded_at_the_point_is_finite(mean, point):
    assert replay(proof_of_anything(mean, point)).verdict == "conditional"


@pytest.mark.parametrize("length", ["0", "1/2", "y"])
def test_the_length_of_a_singleton_is_known_only_at_a_positive_whole_numeral(length):
    assert replay(certificate("proof", "dim(singleton(2)) == 2")).verdict == "proved"
    point = {"y": "1"} if length == "y" else {}
    with pytest.raises(Rejected, match=UNKNOWN):
        replay(certificate("proof", f"dim(singleton({length})) == {length}", "", point))


def test_a_series_of_copies_may_have_an_infinite_mean():
    found = proof_of_anything("E[1/Sum(X[i]/2**i, (i, 1, oo))]", {}) | {"laws": [law("X[i]", *BIT)]}
    with pytest.raises(Rejected, match="not plainly finite"):
        replay(found)


def test_thirty_independent_copies_give_the_binomial_tail_exactly():
    tail = Fraction(sum(comb(30, k) for k in range(20, 31)), 2**30)
    found = witness(f"P[Sum(X[i], (i, 1, n)) >= 20] != {tail}", FAMILY, {"n": "30"}, law("X[i]", *BIT))
    assert replay(found).witness == {"n": "30", "P[X[i] == 1]": "1/2", "P[X[i] == 0]": "1/2"}


def test_version_1_reads_oo_as_a_variable_and_passes_over_later_keys():
    old = certificate("witness", "0 < 1") | {
        "claim": "Sum(1, (i, 1, oo)) > 2",
        "integers": ["oo"],
        "point": {"oo": "2"},
    }
    assert replay(old | {"version": 1, "vectors": ["oo"], "laws": 5}).verdict == "refuted"
    with pytest.raises((Rejected, Malformed)):
        replay(old)
