"""The bundled sources: one test for each claim, and a second opinion on each from Hypothesis and mpmath."""

import json
from fractions import Fraction
from itertools import islice

import mpmath
import pytest
from flint import ctx, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from rvc_verify import cube
from rvc_verify.bundled.figures import figures
from rvc_verify.claims.stored import for_storing, stored_proof
from rvc_verify.claims.testing import claim_tests
from rvc_verify.evidence.sampling import Walk
from rvc_verify.kernel import replay
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.kernel.spelling import fraction
from rvc_verify.language import parse_term
from rvc_verify.numeric.crosscheck import precise
from rvc_verify.numeric.evaluator import NoValue, Undefined, decimal
from rvc_verify.report.document import document

test_claims = claim_tests()
RUNNER = test_claims.runner
STATEMENTS = {name: task.claim.statement for name, task in RUNNER.tasks.items()}
EVALUABLE = [name for name, statement in STATEMENTS.items() if statement.is_scalar and not statement.symbols]
DIGITS = 120
TIE = mpmath.mpf(10) ** -60


def result_of(name):
    RUNNER.run([name])
    return RUNNER.outcomes[name].result


def rational(x):
    """A radius such as 1/12 must come back exactly, for the volumes jump there."""
    return Fraction(mpmath.nstr(x, 80)).limit_denominator(10**30)


QUANTITIES = {
    "dim": lambda F: len(F[0]),
    "size": cube.size,
    "vcdim": cube.vcdim,
    "rademacher": cube.rademacher,
    "cover": lambda F, r: cube.cover(F, rational(r)),
    "tail": lambda F, t: cube.tail(F, rational(t)),
}


def holds(link, point):
    """None for a tie that the comparison does not allow: mpmath cannot settle it."""
    left, right = (precise(side, point, QUANTITIES) for side in (link.left, link.right))
    if abs(left - right) <= TIE * max(abs(left), abs(right), TIE):
        return 0 in RELATIONS[link.op] or None
    return int(mpmath.sign(left - right)) in RELATIONS[link.op]


@st.composite
def classes(draw):
    n = draw(st.integers(1, 12))
    points = draw(st.sets(st.integers(0, 2**n - 1), min_size=1, max_size=30))
    return [format(point, f"0{n}b") for point in sorted(points)]


@st.composite
def points(draw, statement):
    if statement.classes:
        shares = st.sampled_from([Fraction(k, 24) for k in (*range(1, 25), 0)])
        kinds = dict.fromkeys(statement.names, shares)
        kinds |= dict.fromkeys(statement.integers, st.sampled_from([*range(1, 13), 0])) | dict.fromkeys(
            statement.classes, classes()
        )
        return draw(st.lists(st.fixed_dictionaries(kinds), min_size=4, max_size=4))
    with ctx.workprec(5 * DIGITS):
        found = islice(Walk(statement, draw(st.randoms(use_true_random=True))).points(400), 4)
        return [
            {name: fraction(x) if isinstance(x, fmpq) else Fraction(decimal(x, DIGITS)) for name, x in point.items()}
            for point in found
        ]


def check_witness(statement, result):
    point = {
        name: value.strip("{}").split(", ") if name in statement.classes else precise(parse_term(value), {})
        for name, value in result.witness.items()
    }
    assert all(holds(link, point) for link in statement.assume)
    if result.verdict == "undefined":
        with pytest.raises(Undefined):
            [holds(link, point) for link in statement.show]
    else:
        assert not all(holds(link, point) for link in statement.show)


@pytest.mark.parametrize("name", EVALUABLE)
def test_mpmath_agrees_with_the_verdict(name):
    statement, result = RUNNER.tasks[name].claim.statement, result_of(name)
    checked = []

    @settings(max_examples=15)
    @given(points(statement))
    def never_fails(drawn):
        for point in drawn:
            try:
                if not all(holds(link, point) for link in statement.assume):
                    continue
            except NoValue:
                continue
            try:
                if any(holds(link, point) is False for link in statement.show):
                    with mpmath.workdps(20 * DIGITS):  # sums of large binomials cancel hundreds of digits
                        assert all(holds(link, point) is not False for link in statement.show)
                checked.append(point)
            except NoValue as error:
                assert not isinstance(error, Undefined)

    with mpmath.workdps(DIGITS):
        if result.witness is not None:
            check_witness(statement, result)
        else:
            never_fails()
            assert checked, "no drawn point met the assumptions"


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        *(
            (name, {"proved"})
            for name in ("sauer-sum", "ball-volume", "lemma2-radius", "lemma3-radius", "sqrt2-region")
        ),
        *((name, {"proved"}) for name in ("lemma2", "lemma3")),
        *((name, {"refuted"}) for name in ("lemma1-count-printed", "lemma1-sum-printed", "lemma2-last-line")),
        *((name, {"refuted"}) for name in ("lemma3-printed", "sqrt2-always", "theorem4-looser")),
        ("halfspace-growth-printed", {"refuted"}),
    ],
)
def test_the_main_results_keep_their_verdicts(name, verdicts):
    result = result_of(name)
    assert result.verdict in verdicts
    assert replay(json.loads(json.dumps(result.certificate))).verdict == result.verdict


def test_each_proved_claim_comes_from_its_stored_proof():
    """Else run python -m rvc_verify.bundled.store_proofs."""
    RUNNER.run(RUNNER.tasks)
    for name, task in RUNNER.tasks.items():
        if RUNNER.outcomes[name].result.verdict == "proved":
            assert for_storing(task, RUNNER.outcomes[name].result, RUNNER.tasks) == stored_proof(task), name


def test_few_claims_are_cited():
    assert sum(bool(task.claim.cite) for task in RUNNER.tasks.values()) == 15


@pytest.mark.parametrize("name", ["lemma2-radius", "lemma3-radius"])
def test_the_printed_radius_is_derived(name):
    result_of(name)
    root = RUNNER.outcomes[name].derivations[0]["values"][0]
    assert (root["verdict"], root["printed_verdict"], root["solves"]) == ("proved", "proved", True)


def test_the_findings_have_ten_causes_each_in_the_authors_words():
    RUNNER.run(name for name, task in RUNNER.tasks.items() if task.claim.if_false.matters)
    report = document(RUNNER, [], whole=False, plot_all=False)
    assert [(cause["claims"][0], len(cause["claims"]), cause["weight"]) for cause in report["causes"]] == [
        ("sqrt2-always", 3, "major"),
        ("theorem4-looser", 1, "major"),
        ("theorem4-printed", 5, "major"),
        ("sqrt2-large-dimension", 1, "major"),
        ("lemma2-last-line", 2, "minor"),
        ("excess-chain-printed", 1, "minor"),
        ("lemma1-count-printed", 2, "minor"),
        ("halfspace-growth-printed", 1, "minor"),
        ("lemma2-second-printed", 2, "formality"),
        ("lecture-concentration-printed", 2, "formality"),
    ]
    assert all(c["sentence"] == RUNNER.tasks[c["claims"][0]].claim.if_false.headline for c in report["causes"])


def test_the_plots_show_what_the_formulas_say():
    RUNNER.run(["theorem4-within-sqrt2", "theorem4-tighter"])
    data = figures(RUNNER)
    ratio = data["ratio"]
    at_1000_10 = ratio["ratio"][ratio["n_over_d"].index(100)][ratio["d"].index(10)]
    assert at_1000_10 == pytest.approx(1.9507, abs=1e-4)
    within, tighter = (dict(zip(ratio["border_d"], region["n_over_d"], strict=True)) for region in ratio["regions"])
    assert 100 * within[100] == pytest.approx(6740, rel=0.01)
    assert [d for d in tighter if tighter[d]] == [d for d in tighter if d >= 210]
    assert data["volumes"]["balls"][0]["exact"][:2] == pytest.approx([1 / 1024, 11 / 1024])
    chain = [step["values"] for step in data["slack"]["steps"] if step["follows"]]
    assert all(list(values) == sorted(values) for values in zip(*chain, strict=True))
