"""Definitions of symbols: they count only if one interpretation meets them all, and the claim's assumptions too."""

import pytest

from rvc_verify.kernel import Malformed, Rejected, replay
from tests.kernel.richer_writing import parts, use

SYMBOLS = {"h": [1, "real"], "q": [2, "real"], "c": [0, "real"], "r": [1, "integer"], "F": [1, "class"]}


def statement(claim, assume="", symbols=SYMBOLS, **declared):
    return {"claim": claim, "assume": parts(assume), "integers": [], "classes": [], "symbols": symbols, **declared}


def definition(name, claim, assume="", *steps, **keys):
    return {"id": name, **statement(claim, assume, **keys), "definition": True, "steps": list(steps)}


def proof(claim, assume, lemmas, interpretation, *steps, **keys):
    head = {"format": "rvc_verify certificate", "version": 3, "kind": "proof", **statement(claim, assume)}
    rest = {"lemmas": lemmas, "interpretation": interpretation, "steps": list(steps), "point": {}, "point_steps": []}
    return head | rest | keys


def meets(lemma, interpretation):
    """All that can fail is the definition."""
    return proof("1 > 0", "", [lemma], interpretation)


ABOVE, BELOW = definition("above", "h(x) > 0"), definition("below", "h(x) < 0")
AT_ZERO = use("above", {"x": "0"})
POSITIVE = proof("h(0) > 0", "", [ABOVE], {"h(x)": "exp(x)"}, AT_ZERO)
BOTH = (AT_ZERO, use("below", {"x": "0"}))
FALSE = {"id": "false", **statement("0 > 1")}
OVER_ZERO = {"h(x)": "1/x"}

# Certificates, each with its verdict, `rests_on` and `under`.
EARNED = {
    "a definition": (POSITIVE, "proved", [], ["above"]),
    "one that is not used": (meets(ABOVE, {"h(x)": "1"}), "proved", [], []),
    "a term for a stranger": (meets(ABOVE, {"h(x)": "1", "z(x)": "y"}), "proved", [], []),
    "through a lemma": (
        proof(
            "h(0) > 0",
            "",
            [ABOVE, {"id": "zero", **statement("h(0) > 0"), "steps": [AT_ZERO]}],
            {"h(x)": "1"},
            use("zero", {}),
        ),
        "proved",
        [],
        ["above"],
    ),
    "no interpretation": (POSITIVE | {"interpretation": None}, "conditional", ["above"], []),
    "no steps": (
        proof("0 > 1", "", [ABOVE, BELOW | {"steps": None}], {"h(x)": "1"}, *BOTH),
        "conditional",
        ["below"],
        ["above"],
    ),
    "a term that has a value where it is needed": (
        meets(definition("d", "x*h(x) == 1", "x > 0"), OVER_ZERO),
        "proved",
        [],
        [],
    ),
    "nested symbols": (
        meets(definition("d", "h(q(x, h(c))) == 2*x - 12"), {"h(y)": "2*y", "q(y, x)": "y - x", "c": "3"}),
        "proved",
        [],
        [],
    ),
    "a class": (
        meets(
            definition(
                "d", "pattern(F(x), 1, 1) == 1", "", use("class-singleton-pattern", {"n": "x", "j": "1", "i": "1"})
            ),
            {"F(n)": "singleton(n)"},
        ),
        "proved",
        [],
        [],
    ),
    "an assumption that only the interpretation meets": (
        proof("h(0) > 0", "h(y) > h(0)", [ABOVE], {"h(x)": "exp(x)"}, AT_ZERO, point={"y": "1"}),
        "proved",
        [],
        ["above"],
    ),
    "a variable that vanishes": (
        proof("h(0) > 0", "h(y) == 1", [ABOVE], {"h(x)": "1"}, AT_ZERO),
        "proved",
        [],
        ["above"],
    ),
    "a mean of draws that the interpretation bounds": (
        proof("0*E[h(draw(1))] == 0", "", [FALSE], {"h(x)": "x"}, use("false", {})),
        "conditional",
        ["false"],
        [],
    ),
}

UNKNOWN, DEFINED = "it is not known", "not known to be defined|only once the rule"
UP_TO = definition("d", "h(x) <~ 1", constant_values={"C": "2"})
HIDING = {**SYMBOLS, "pack": [2, "real"]}
UNEARNED = {
    "definitions that contradict each other": (proof("0 > 1", "", [ABOVE, BELOW], {"h(x)": "1"}, *BOTH), "lemma below"),
    "assumptions that contradict a definition": (
        proof("0 > 1", "h(0) < 0", [ABOVE], {"h(x)": "1"}, AT_ZERO),
        UNKNOWN,
    ),
    "a point with its own value for the symbol": (
        proof("0 > 1", "h(0) < 0", [ABOVE], {"h(x)": "1"}, AT_ZERO, point={"h": "-1"}),
        "must give exactly",
    ),
    "a point where the term has no value": (
        proof("1 > 0", "h(y) == h(y)", [], OVER_ZERO, point={"y": "0"}),
        DEFINED,
    ),
    "a mean of draws that the interpretation makes infinite": (
        proof("E[h(draw(1))] < 0", "", [FALSE], OVER_ZERO, use("false", {})),
        "not plainly finite",
    ),
    "a symbol with no term": (meets(definition("d", "h(x) == h(x)"), {}), "h has no interpretation"),
    "two terms": (meets(ABOVE, {"h(x)": "1", "h(y)": "-1"}), "interpreted twice"),
    "too many arguments": (meets(ABOVE, {"h(x, x)": "1"}), "1 different argument"),
    "the same argument twice": (meets(definition("d", "q(x, y) == y"), {"q(x, x)": "x"}), "2 different argument"),
    "a variable of the definition": (meets(definition("d", "c == y"), {"c": "y"}), "arguments alone"),
    "a sequence": (meets(definition("d", "c == a[1]"), {"c": "a[1]"}), "arguments alone"),
    "a coin": (meets(definition("d", "c == coin(1)"), {"c": "coin(1)"}), "arguments alone"),
    "coordinates": (meets(ABOVE, {"h(x)": "norm((1, 0))"}), "only a witness"),
    "a mean that may be infinite": (meets(ABOVE, {"h(x)": "exp(E[1/draw(1)])"}), "not E or Var"),
    "a whole symbol that is not whole": (meets(definition("d", "0 < r(x) < 1"), {"r(x)": "1/2"}), "plainly be whole"),
    "a random argument under P": (
        meets(definition("d", "h(coin(1)) == h(coin(1))"), {"h(x)": "P[coin(1) > x]"}),
        "inside an expectation",
    ),
    "a function that a symbol hides": (
        proof("1 > 0", "h(1) == pack(1, 1)", [], {"h(x)": "pack(x, x)"}, symbols=HIDING),
        "which a symbol hides",
    ),
    "a function that has the name of a lemma's symbol": (
        proof(
            "1 > 0",
            "pack(1, 1) == h(1)",
            [definition("d", "pack(x, y) == 0", symbols=HIDING)],
            {"h(x)": "0", "pack(x, y)": "0"},
        ),
        UNKNOWN,
    ),
    "a term with no value in the conclusion": (meets(definition("d", "x*h(x) == 1"), OVER_ZERO), DEFINED),
    "a term with no value in an assumption": (
        meets(definition("d", "x != 0", "h(x) == h(x)"), OVER_ZERO),
        "needs a value everywhere",
    ),
    "a term with no value in a general assumption": (
        meets(definition("d", "1 > 0", "h(s) == h(s) for all s"), OVER_ZERO),
        "needs a value everywhere",
    ),
    "an argument that the term ignores": (meets(definition("d", "h(1/x) == 1"), {"h(x)": "1"}), DEFINED),
    "an index that would capture the argument": (
        meets(definition("d", "h(i) == 3"), {"h(x)": "Sum(x, (i, 1, 2))"}),
        UNKNOWN,
    ),
    "met by a citation": (
        proof("1 > 0", "", [FALSE, definition("d", "h(x) > h(x)", "", use("false", {}))], {"h(x)": "1"}),
        "rests on false",
    ),
    "met by another definition": (
        proof("1 > 0", "", [ABOVE, definition("d", "h(x) > 0", "", AT_ZERO)], {"h(x)": "1"}),
        "rests on above",
    ),
    "a constant of its own choice": (
        proof("h(0) <= 2", "", [UP_TO], {"h(x)": "0"}, use("d", {"x": "0"})),
        "unnamed constants",
    ),
    "a constant of its own choice, cited": (
        proof("h(0) <= 2", "", [UP_TO], None, use("d", {"x": "0"})),
        "unnamed constants",
    ),
    "a contradiction": (
        proof("0 > 1", "h(0) < 0", [ABOVE], {"h(x)": "1"}, AT_ZERO, kind="contradiction"),
        "rests on above",
    ),
    "a witness": (proof("h(0) > 0", "", [BELOW], {"h(x)": "-1"}, kind="witness", link=0), "has no witness"),
    "the steps of a point": (
        proof("1 > 0", "", [definition("d", "c > 0")], {"c": "1"}, point_steps=[use("d", {})]),
        "not an axiom",
    ),
}


@pytest.mark.parametrize("name", EARNED)
def test_definitions_earn_this_verdict(name):
    certificate, *expected = EARNED[name]
    judgement = replay(certificate)
    assert [judgement.verdict, judgement.rests_on, judgement.under] == expected


@pytest.mark.parametrize("name", UNEARNED)
def test_a_definition_that_is_not_met_is_rejected(name):
    certificate, reason = UNEARNED[name]
    with pytest.raises(Rejected, match=reason):
        replay(certificate)


@pytest.mark.parametrize(
    "interpretation", [{"h(x)": "singleton(1)"}, {"F(x)": "1"}, {"h(pi)": "1"}, {"h(x)": "q(x, x)"}, {"h(x)": 1}]
)
def test_a_term_of_another_sort_is_malformed(interpretation):
    with pytest.raises(Malformed):
        replay(meets(definition("d", "h(x) == h(x)", "dim(F(x)) == q(x, x)") | {"steps": None}, interpretation))


def test_a_definition_is_judged_alike_whatever_was_replayed_before():
    """Under both terms it reads pack(x, y) == pack(x, y), but one side of the second is the built-in function."""
    lemma = definition("d", "t(x, y, pack(x, y)) == pack(x, y)", symbols={"t": [3, "real"]}, functions=["pack"])
    assert replay(meets(lemma, {"t(a, b, v)": "v"})).verdict == "proved"
    with pytest.raises(Rejected, match=UNKNOWN):
        replay(meets(lemma, {"t(a, b, v)": "pack(a, b)"}))


def test_what_holds_of_the_interpretation_is_not_remembered_as_a_proof():
    assert replay(POSITIVE).verdict == "proved"
    for keys in ({}, {"definition": True}):
        with pytest.raises(Rejected, match=UNKNOWN):
            replay(proof("h(x) > 0", "", [], {"h(x)": "exp(x)"}, point={"x": "0"}, **keys))
    with pytest.raises(Rejected, match=UNKNOWN):
        replay(POSITIVE | {"lemmas": [ABOVE | {"definition": False}]})


@pytest.mark.parametrize("version", [1, 2])
def test_earlier_versions_pass_over_definitions(version):
    with pytest.raises(Rejected, match=f"lemma above: {UNKNOWN}"):
        replay(POSITIVE | {"version": version})
    cited = POSITIVE | {"version": version, "lemmas": [ABOVE | {"steps": None, "definition": 5}], "interpretation": 5}
    assert (replay(cited).rests_on, replay(cited).under) == (["above"], [])


def test_only_a_proof_has_an_interpretation():
    found = proof("h(0) > 0", "0 > 1", [], {"h(x)": "y"}) | {"kind": "contradiction"}
    assert replay(found).verdict == "vacuous"


def test_a_proof_for_one_constant_is_not_remembered_as_one_for_all():
    lemma = {"id": "large", **statement("C >= 1", constants=["C"]), "constant_values": {"C": "2"}, "steps": []}
    assert replay(proof("1 > 0", "", [lemma], None)).verdict == "proved"
    with pytest.raises(Rejected, match="lemma large"):
        replay(proof("1 > 0", "", [lemma | {"kind": "witness"}], None))
