"""What is not a certificate gives Malformed, and no JSON at all gives any other error."""

import copy
import sys
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rvc_verify.kernel import Malformed, Rejected, replay
from tests.kernel.formulas import formulas
from tests.kernel.test_acceptance import OTHERS, PROVED, STORED
from tests.kernel.writing import arith, cited, define, enclose, mean_value, proof, suppose, termwise, use, witness

PROOF, WITNESS = proof("x > 0", "x > 0"), witness("0 < x < 1", at={"x": "1"}, link=1)
SOUND = [*PROVED.values(), *(row for rows in OTHERS.values() for row in rows), STORED["conditional-symbols"]]


def with_step(step, **changes):
    return proof("size(F) > x", "size(F) > x", step | changes, classes="F", at={"x": "0"})


@pytest.mark.parametrize(
    ("certificate", "reason"),
    [
        ([], "not an rvc_verify certificate"),
        (PROOF | {"format": "other"}, "not an rvc_verify certificate"),
        (PROOF | {"version": 4}, "version 4; this release reads versions 1 to 3"),
        (PROOF | {"version": True}, "version must be a whole number"),
        (PROOF | {"version": 1.0}, "version must be a whole number"),
        (PROOF | {"kind": "hunch"}, "kind must be one of contradiction, proof, witness"),
        (PROOF | {"kind": ["proof"]}, "kind must be one of"),
        ({key: PROOF[key] for key in PROOF if key != "point"}, "point must be an object"),
        (PROOF | {"claim": 1}, "claim must be text"),
        (PROOF | {"claim": "x >"}, "claim, column 4"),
        (PROOF | {"assume": "x > 0"}, "assume must be a list"),
        (PROOF | {"integers": "x"}, "integers must be a list"),
        (PROOF | {"integers": ["x y"]}, "cannot be the name"),
        (PROOF | {"integers": ["x"], "classes": ["x"]}, "both an integer and a class"),
        (PROOF | {"classes": ["x"]}, "x is a class, not a number"),
        (PROOF | {"symbols": {"f": [True, "real"]}}, r"symbols.f\[0\] must be a whole number"),
        (PROOF | {"symbols": {"f": [1, "complex"]}}, "one of class, integer, real"),
        (PROOF | {"symbols": {"f": [1]}}, "a list of 2"),
        (PROOF | {"symbols": {"log": [1, "integer"]}}, "cannot be the name"),
        (PROOF | {"steps": {}}, "steps must be a list"),
        (PROOF | {"induction": ["x"]}, "induction must be text"),
        (PROOF | {"point": {"x": 1}}, "point.x must be text"),
        (PROOF | {"point": {1: "1"}}, "point must be an object"),
        (PROOF | {"point": {"x": "size(2)"}}, "where a class is needed"),
        (PROOF | {"lemmas": [cited("a", "1 > 0") | {"id": 1}]}, r"lemmas\[0\].id must be text"),
        (PROOF | {"lemmas": [cited("a", "1 > 0") | {"steps": ""}]}, "steps must be a list"),
        (WITNESS | {"link": True}, "link must be a whole number"),
        (WITNESS | {"link": 1.0}, "link must be a whole number"),
        (with_step({"rule": "magic"}), r"steps\[0\].rule must be one of"),
        (with_step(arith(), products=["xx"]), r"products\[0\] must be a list"),
        (with_step(arith(), products=[[0.5]]), "must be text"),
        (with_step(arith("x +")), "column 4"),
        (with_step(arith("F")), "F is a class, not a number"),
        (with_step(arith("Sum(1, (F, 1, 2))")), "F is listed under `classes`"),
        (with_step(use("class-dim", F="x")), "where a class is needed"),
        (with_step(use("class-dim", F="F + 0")), "F is a class, not a number"),
        (with_step(use("floor-bounds", a="F")), "F is a class, not a number"),
        (with_step(define("pi", "3")), "cannot be the name"),
        (with_step(mean_value("#0", "1", "0", "1")), "cannot be the name"),
        (with_step(termwise("@0", [])), "cannot be the name"),
        (with_step(suppose("x", "=")), "relation must be one of"),
        (with_step(mean_value("t", "t", "0", "1"), between="01"), "between must be a list"),
        (with_step(enclose("1", "x 0")), "a list of 3"),
        (with_step(enclose("1", "x 0 1", cuts=[-0.5])), "must be a whole number"),
        (with_step(enclose("1", "x 0 1", cuts=[False, -1, -1])), "must be a whole number"),
        (proof("1 > 0", "", suppose("1", "<", {"rule": "never reached"})), "rule must be one of"),
    ],
)
def test_a_malformed_certificate_is_named_so(certificate, reason):
    with pytest.raises(Malformed, match=reason):
        replay(certificate)


def test_a_certificate_too_deep_for_the_stack_is_rejected():
    deep = reduce(lambda inner, _: suppose("x", ">", inner), range(sys.getrecursionlimit()), arith())
    with pytest.raises(Rejected, match="too deeply nested"):
        replay(PROOF | {"steps": [deep]})


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield (key,)
        yield from ((key, *path) for path in places(data[key]))


scalars = st.sampled_from([None, True, 0, -1, 2, 10**30, 0.5, "", "x", "n", "F", "f", "this", "{01}", "class"])
jsons = st.recursive(
    scalars, lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.just("x"), parts), max_leaves=3
)
texts = formulas(size=3) | formulas(size=2).map("{} >= x".format)


@settings(max_examples=400)
@given(st.sampled_from(SOUND), st.data())
def test_a_damaged_certificate_gives_no_other_error(certificate, data):
    certificate = copy.deepcopy(certificate)
    *path, key = data.draw(st.sampled_from(list(places(certificate))[2:]))
    holder = reduce(getitem, path, certificate)
    if data.draw(st.integers(0, 4)):
        holder[key] = data.draw(jsons | texts if isinstance(holder[key], str) else jsons)
    else:
        del holder[key]
    with suppress(Malformed, Rejected):
        assert replay(certificate).verdict not in ("cited", "unknown")
