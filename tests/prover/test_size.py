"""Long statements with a plain structure take work, and certificates, in proportion to their length."""

import json
from itertools import pairwise
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rvc_verify.decide.schedule import Attempt
from rvc_verify.kernel import Malformed
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE
from rvc_verify.kernel.spelling import spelt
from rvc_verify.kernel.values import Atom, constant
from rvc_verify.language import Statement, parse_term
from rvc_verify.prover.samples import Samples

XS = [f"x{k}" for k in range(1, 31)]
LISTED = ", ".join(XS)


def total(pattern):
    return " + ".join(pattern.format(x) for x in XS)


LONG = {
    "a max is above an argument": (f"max({LISTED}) >= x3", []),
    "a max is below a common bound": (f"max({LISTED}) <= 2", [f"{x} <= 1" for x in XS]),
    "a sum of tangents": (f"{total('log(1 + {0})')} <= {total('{0}')}", [f"{x} > -1" for x in XS]),
    "a sum with denominators": (f"{total('log({0})')} >= {total('1 - 1/{0}')}", [f"{x} > 0" for x in XS]),
    "a sum that shares a rate": (f"{total('exp(t*{0})')} >= 30 + t*({total('{0}')})", []),
    "a chain of assumptions": ("x1 < x30", [f"{a} < {b}" for a, b in pairwise(XS)]),
}


@pytest.mark.parametrize(("claim", "assume"), LONG.values(), ids=LONG)
def test_thirty_terms_are_proved_with_little_work(claim, assume):
    result = Attempt(Statement.parse(claim, assume), inf).prove(1000, inf)
    assert result.verdict == "proved"
    assert len(json.dumps(result.certificate)) < 100_000


TERMS = st.recursive(
    st.sampled_from(["x", "y", "z", "0", "1", "2*x", "-y", "x*z"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["max({}, {})", "min({}, {})", "({} - {})", "abs({} + {})/3"]), inner, inner
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(TERMS)
def test_the_spelling_of_a_max_reads_back_as_the_same_value(source):
    value = evaluate(parse_term(source), {})
    assert evaluate(parse_term(spelt(value)), {}) == value


def test_samples_of_a_long_chain_know_an_atom_in_each_of_its_copies():
    def entry(k):
        return Atom("symbol", (constant(k),), "f")

    facts = tuple((entry(k + 1).value - entry(k).value, POSITIVE) for k in range(12))
    seen = Samples(facts, frozenset(map(entry, range(13))), frozenset())
    assert len(seen.points) > 20
    assert seen.allows(entry(12).value - entry(0).value, NONNEGATIVE)
    assert not seen.allows(entry(3).value, NONNEGATIVE)


def test_a_proof_too_long_to_be_read_back_is_no_proof_and_no_fault(monkeypatch):
    statement = Statement.parse("(x + y + z)**2 >= 3*(x*y + y*z + z*x)")
    assert Attempt(statement, inf).prove(400, inf).verdict == "proved"
    monkeypatch.setattr("rvc_verify.decide.certify.replay", refuse)
    with pytest.raises(Malformed):
        Attempt(statement, inf).prove(400, inf)
    monkeypatch.setattr("rvc_verify.decide.certify.MAX_LENGTH", 10)
    assert Attempt(statement, inf).prove(400, inf) is None


def refuse(certificate):
    raise Malformed("refused")
