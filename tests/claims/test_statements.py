"""The richer statements in claim files: declarations, settings, definitions, hints and misreadings."""

import json

import pytest

from rvc_verify import InputError
from rvc_verify.claims.dependencies import plan
from rvc_verify.claims.loader import load
from rvc_verify.cli import main
from rvc_verify.language import Statement

RICH = """
functions = ['f']
vectors = ['x', 'u']
[define]
'gap(u)' = 'f(u) - f(0*u)'
'w[s]' = 'exp(-eta*loss[s])'
last = 'T - 1'
[setting.bounded]
integers = ['T']
assume = ['T >= 2 and eta > 0', '0 <= loss[t] <= 1 for t in 1..last']
[claim.weights]
setting = 'bounded'
show = 'w[t + 1] <= 1 for t in 0..last - 1'
proof = ['have w[s] > 0 for s in 1..last']
[claim.descent]
assume = 'f(u) <= norm(u) for all u'
show = 'Sum(gap(x[t]), (t, 1, 3)) <~ Sum(norm(x[t]) + abs(f(0*x[t])), (t, 1, 3))'
[claim.mean]
random = ['X']
constants = ['K']
show = 'E[X]**2 <= K*E[X**2]'
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(source):
        (tmp_path / "paper.toml").write_text(source, encoding="utf-8")
        return ["paper.toml"]

    return write


def test_declarations_settings_and_definitions_reach_the_statement(write):
    tasks = plan(load(write(RICH)))
    assume = ["T >= 2", "eta > 0", "0 <= loss[t] <= 1 for t in 1..T - 1", "t >= 0", "t <= T - 1 - 1"]
    assert tasks["weights"].claim.statement == Statement.parse("exp(-eta*loss[t + 1]) <= 1", assume, ["T", "t"])
    assert tasks["weights"].hints == (("have exp(-eta*loss[s]) > 0 for s in 1..T - 1", None),)
    descent, mean = (tasks[name].claim.statement for name in ("descent", "mean"))
    assert (descent.vectors, descent.functions, descent.constants) == ({"x", "u"}, {"f"}, {"C"})
    assert (mean.random, mean.constants, mean.vectors) == ({"X"}, {"K"}, set())


def test_richer_claims_reach_the_report(write, capsys):
    assert main(["verify", *write(RICH), "--json", "--timeout", "1"]) in (0, 3)
    weights = json.loads(capsys.readouterr().out)["claims"][0]
    assert weights["written"]["show"] == "w[t + 1] <= 1"
    assert weights["written"]["assume"][2] == "0 <= loss[t] <= 1 for t in 1..last"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("[claim.a]\nshow = 'x > 0'\nvectors = ['y']", "vectors lists y, which appears nowhere"),
        ("[claim.a]\nshow = 'x + 1 > 0'\nvectors = ['x']", "claim a: x \\+ 1: a vector and a number"),
        ("[setting.main]\n[claim.a]\nshow = 'x > 0'\nsetting = 'mian'", "did you mean main"),
        ("[setting.s]\nasume = 'x > 0'", "setting: s: unknown key 'asume'"),
        ("[setting.s]\nassume = 'x >'\n[claim.a]\nshow = 'x > 0'\nsetting = 's'", "setting s: assumption 1"),
        ("[define]\n'total(a)' = 'Sum(a[i], (i, 1, 3))'", "a takes no index"),
        ("[define]\n'w[i]' = 'i'\n[claim.a]\nshow = 'w[1, 2] > 0'", "w is defined with 1 index"),
        ("[claim.a]\nlet = {t = '1'}\nassume = 'a[t] > 0 for t in 1..3'\nshow = 'a[1] > 0'", "t is both"),
        ("[claim.a]\nrandom = 'X'\nshow = 'E[X] >= 0 for i in 1..1 if X >= 0'", "range of i cannot be random"),
        ("random = 'K'\n[define]\nN = 'K'\n[claim.a]\nshow = 'E[K] >= i for i in 1..N'", "cannot be random"),
        ("random = 'K'\n[claim.a]\nshow = 'E[K] == K for K in 1..2'", "K is listed under `random`"),
        ("[claim.a]\nshow = 't <= 0 for t in 1..-oo'", "not the other way round"),
    ],
)
def test_mistakes_are_named(write, source, message):
    with pytest.raises(InputError, match=message):
        load(write(source))


def test_a_files_own_names_hide_new_built_ins(write):
    source = """
    [define]
    'cosh(x)' = 'x + 1'
    oo = '3'
    [symbol.norm]
    arity = 1
    meaning = 'a number'
    [claim.a]
    show = 'cosh(E) + norm(P) <= Sum(Max, (i, 1, oo)) + in'
    """
    read = load(write(source)).claims["a"].statement
    assert read.to_json()["claim"] == "E + 1 + norm(P) <= Sum(Max, (i, 1, 3)) + in"
    assert read.is_scalar


def test_a_misreading_costs_one_claim(write, capsys):
    source = """
    [claim.misread]
    integers = 'm'
    assume = 'm >= 1'
    show = 'Sum(w_j, (j, 1, m)) == m*w_j'
    [claim.endless]
    integers = 'inf'
    show = 'Sum(3**(-j), (j, 1, inf)) < 1/2'
    [claim.fine]
    show = 'x_max**2 >= 0'
    proof = 'use misread'
    """
    assert main(["verify", *write(source), "--json"]) == 1
    misread, endless, fine = json.loads(capsys.readouterr().out)["claims"]
    assert [claim["verdict"] for claim in (misread, endless, fine)] == ["unknown", "unknown", "proved"]
    assert "w[j]" in misread["objections"][0]["words"]
    assert fine["unusable"] == ["misread"]


@pytest.mark.parametrize(
    "source",
    [
        "[claim.a]\nfunctions = 'not'\nassume = '0 < not(x) < 1'\nshow = 'x**2 >= 0'",
        "include = 'series.toml'\n[symbol.oo]\nmeaning = 'a number'\n[claim.a]\nshow = 'S <= 2 + oo**2'",
    ],
)
def test_a_statement_that_a_certificate_would_change_is_not_checked(write, tmp_path, source):
    (tmp_path / "series.toml").write_text("[define]\nS = 'Sum(1/2**i, (i, 0, oo))'", encoding="utf-8")
    assert "would be read as another statement" in (load(write(source)).claims["a"].misreading or "")


@pytest.mark.parametrize(
    ("show", "is_refused"),
    [
        ("E[F[X]] == 1", True),
        ("P[twice[Y + 1] <= 1] <= 1", True),
        ("level <= 1", True),
        ("F[E[X]] <= 1", False),
        ("cov(X, Y) == cov(Y, X)", False),
        ("E[(Y - square(Y))**2] >= 0", False),
    ],
)
def test_a_random_argument_is_not_averaged_over_with_something_else(write, show, is_refused):
    source = f"""
    random = ['X', 'Y']
    [define]
    'F[t]' = 'P[X <= t]'
    'twice[t]' = '2*F[t]'
    level = 'F[Y]'
    'cov(a, b)' = 'E[a*b] - E[a]*E[b]'
    'square(X)' = 'E[X**2]'
    [claim.a]
    show = '{show}'
    """
    complaint = load(write(source)).claims["a"].misreading
    assert "is averaged over" in complaint if is_refused else complaint is None
