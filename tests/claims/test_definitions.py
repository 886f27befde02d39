"""Definitions of symbols: mistakes in writing them, and proofs that are spread over several certificates."""

import json

import pytest

from rvc_verify.claims import certificates
from rvc_verify.claims.definitions import examples
from rvc_verify.claims.loader import load
from rvc_verify.claims.runner import Runner
from rvc_verify.cli import main
from rvc_verify.errors import InputError

TOP = "[symbol.top]\nmeaning = 'a bound'\n"
SYMBOLS = TOP + "[symbol.g]\narguments = ['x']\nmeaning = 'a gap'\n"
BOUND = "[definition.d]\nshow = 'g(x) <= top'\n"
CLAIM = "[claim.c]\nshow = 'x**2 >= 0'\n"


def runner_for(folder, source):
    (folder / "paper.toml").write_text(source, encoding="utf-8")
    return Runner(load([folder / "paper.toml"]))


def supremum(show, more="least_over = 'x'"):
    return f"[definition.d]\nshow = '{show}'\n{more}"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("example = 'x + y'", "symbol g: example: y is not an argument of g"),
        ("example = 'top'", "symbol g: example: it cannot use the symbol top"),
        ("example = 'g(x)'", "symbol g: example: it cannot use the symbol g"),
        ("example = 'a[1]'", "symbol g: example: .* its arguments alone"),
        ("example = 'E[coin(1)]'", "symbol g: example: .* not E or Var"),
        ("example = 'draw(1)'", "symbol g: example: it cannot be random"),
        ("example = 'x/2'\nsort = 'integer'", "symbol g: example: .* whole"),
        ("example = '0'\nsort = 'class'", "symbol g: example: .* a class is needed"),
        ("[symbol.h]\narity = 1\nmeaning = 'm'\nexample = 'x'", "symbol h: example: .* with `arguments"),
        ("example = '1/x'\n" + supremum("top <= 1", "assume = 'g(x) > 0'"), "definition d: .* a value everywhere"),
        (supremum("x <= 1", ""), "definition d: it mentions no .symbol"),
        (supremum("g(x) <~ top", ""), "definition d: .* unnamed constants"),
        (supremum("top >= g(x)"), "least_over: `show` must be one comparison"),
        (supremum("0 <= g(x) <= top"), "least_over: `show` must be one comparison"),
        (supremum("g(x) <= 1"), "least_over: the right of `show` must have the symbol"),
        (supremum("g(x) <= top + x"), "least_over: x must appear on the left"),
        (supremum("g(x)*coin(1) <= top"), "least_over: `show` must not be random"),
        (supremum("g(x[1]) <= top"), "least_over: a supremum runs over numbers or vectors"),
        (BOUND + "least_over = 'x'\nassume = 'g(y) >= 0 for all y'", "least_over: no assumption may have `for`"),
        (BOUND + "least_over = []", "least_over: list each variable"),
        (BOUND + "least_over = ['x', 'x']", "least_over: list each variable"),
        (BOUND + "least_over = 'x'\n[claim.'d.least']\nshow = '0 < 1'", "already taken.* takes the id ID.least"),
        (BOUND + "proof = 'use absent'", "definition d: proof: there is no claim absent"),
        (BOUND + CLAIM + "repairs = 'd'", "claim c: repairs: d is a definition"),
        (BOUND + CLAIM + "step_of = 'd'", "claim c: step_of: d is a definition"),
        (BOUND + CLAIM + "if_false.cause = 'd'", "claim c: if_false: cause: d is a definition"),
        ("[definition]\nM = '2*x'", r"go under \[define\]"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, source, message):
    with pytest.raises(InputError, match=f"paper.toml: .*{message}"):
        runner_for(tmp_path, SYMBOLS + source)


def test_an_example_may_use_the_names_that_its_file_defines(tmp_path):
    runner = runner_for(tmp_path, SYMBOLS + "example = '-square(x)'\n[define]\n'square(u)' = 'u**2'\n" + BOUND)
    assert examples(runner.collection.claims["d"]) == {"g(x)": "-x**2", "top": "0"}


def proof(claim, uses, lemmas, **more):
    """A certificate about the symbol `top`, in which the claim is evident from one lemma."""
    steps = [{"rule": "use", "id": uses, "with": {}}]
    head = {"format": "rvc_verify certificate", "version": 3, "kind": "proof"}
    return {**head, **stated(claim), "lemmas": lemmas, "steps": steps, "point": {}, "point_steps": [], **more}


def stated(claim):
    return {"claim": claim, "assume": [], "integers": [], "classes": [], "symbols": {"top": [0, "real"]}}


def replayed(folder, capsys, files):
    for name, certificate in files.items():
        (folder / f"{name}.json").write_text(json.dumps(certificate), encoding="utf-8")
    assert main(["replay", str(folder / "main.json"), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    return answer["verdict"], answer["rests_on"], answer["under"]


def borrowing(other, **more):
    """Proves top >= 1 from the same statement, which another file is said to prove."""
    return proof("top >= 1", "lemma", [{"id": "lemma", **stated("top >= 1")}], see={"lemma": f"{other}.json"}, **more)


DEFINITION = {"id": "large", **stated("top >= 1"), "definition": True, "steps": []}
DEFINED = proof("top >= 1", "large", [DEFINITION], interpretation={"top": "1"})
PROVED, CONDITIONAL = ("proved", [], ["large"]), ("conditional", ["large"], [])


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ({"interpretation": {"top": "1"}}, PROVED),
        ({"interpretation": {"top": "1", "other(x)": "x"}}, PROVED),
        ({"interpretation": {"top": "0"}, "assume": ["top < 1"]}, CONDITIONAL),
        ({"interpretation": {}, "point": {"top": "0"}}, CONDITIONAL),
        ({"point": {"top": "0"}, "assume": ["top < 1"]}, CONDITIONAL),
        ({"interpretation": {"top": "1"}, "version": 2, "point": {"top": "0"}, "assume": ["top < 1"]}, CONDITIONAL),
        ({"interpretation": {"top": "1", "other(x)": "0", "other(y)": "1"}}, CONDITIONAL),
    ],
)
def test_a_siblings_definitions_count_only_under_the_top_interpretation(tmp_path, capsys, top, expected):
    assert replayed(tmp_path, capsys, {"main": borrowing("last", **top), "last": DEFINED}) == expected
    between = borrowing("last", interpretation={"top": "1"})
    assert replayed(tmp_path, capsys, {"main": borrowing("between", **top), "between": between}) == expected


def test_replay_prints_each_definition_in_full(tmp_path, capsys):
    assert replayed(tmp_path, capsys, {"main": DEFINED}) == PROVED
    main(["replay", str(tmp_path / "main.json")])
    printed = capsys.readouterr().out
    assert "\nproved under definitions: top >= 1\n" in printed and "under the definition large: top >= 1\n" in printed


CHAIN = f"""{TOP}example = '1'
[symbol.low]
meaning = 'another'
[definition.large]
show = 'top >= 1'
[definition.small]
show = 'low <= 0'
[claim.unhinted]
show = 'top > 0'
[claim.both]
show = 'top > low'
proof = ['use unhinted', 'use small']
[claim.impossible]
assume = 'top < 1/2'
show = 'top > low'
proof = ['use unhinted', 'use small']
"""


@pytest.mark.parametrize("most", [0, 40])
def test_the_runner_and_replay_agree_on_definitions_that_were_found_unasked(tmp_path, capsys, monkeypatch, most):
    monkeypatch.setattr(certificates, "MAX_LEMMAS", most)
    runner = runner_for(tmp_path, CHAIN)
    runner.run(["both", "impossible"])
    results = {name: outcome.result for name, outcome in runner.outcomes.items()}
    files = {name: result.certificate for name, result in results.items()}
    expected = {"both": ("proved", [], ["large", "small"]), "impossible": ("conditional", ["large", "small"], [])}
    for name, verdict in expected.items():
        assert (results[name].verdict, results[name].rests_on, results[name].under) == verdict
        assert replayed(tmp_path, capsys, files | {"main": files[name]}) == verdict


@pytest.mark.parametrize("show", ["g(y) - top <~ 1", "g(y) - top <= 0 <~ 1"])
def test_a_claim_with_constants_keeps_its_definitions(tmp_path, show):
    runner = runner_for(tmp_path, f"{SYMBOLS}{BOUND}[claim.c]\nshow = '{show}'\nproof = 'use d with x = y'")
    runner.run(["c"])
    result = runner.outcomes["c"].result
    assert (result.verdict, result.under) == ("proved", ["d"])
    assert all(link.under == ["d"] for link in result.links[:1])
