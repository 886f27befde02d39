"""Statements about vectors and their functions. The kernel checks each proof afresh."""

import inspect
import json
import pkgutil
import re
from importlib import import_module
from math import inf
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rvc_verify.cli import main
from rvc_verify.decide.certify import proof_parts
from rvc_verify.kernel.certificate import Library
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import apply
from rvc_verify.kernel.values import ONE, ZERO, variable
from rvc_verify.kernel.vectors import dot
from rvc_verify.language import Sort, Statement, text
from rvc_verify.prover.algebra.forms import vector_under
from rvc_verify.prover.deepening import new_search
from rvc_verify.prover.explain import explain
from rvc_verify.prover.lemmas.library import library
from rvc_verify.prover.richer import vectors
from rvc_verify.prover.richer.script import Script
from rvc_verify.prover.richer.vectors.semidefinite import multipliers
from rvc_verify.prover.state import Exhausted, Stuck
from rvc_verify.prover.wording.values import Writer
from rvc_verify.prover.wording.vocabulary import Vocabulary

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "gradient-descent.toml"
WORK, LITTLE_WORK = 2000, 150
CONVEX = "f(v) >= f(u) + dot(g(u), v - u) for all u, v"
STRONGLY_CONVEX = "f(v) >= f(u) + dot(g(u), v - u) + mu/2*norm(v - u)**2 for all u, v"
SMOOTH = "f(v) <= f(u) + dot(g(u), v - u) + L/2*norm(v - u)**2 for all u, v"
DESCENT = "x[t + 1] == x[t] - g(x[t])/L for t in 1..T"
X, Y, Z = (variable(name, Sort(vector=True)) for name in "xyz")


def statement(claim, *assumptions):
    written = " ".join([claim, *assumptions])
    names = set(re.findall("[A-Za-z]+", written))
    return Statement.parse(
        claim,
        assumptions,
        sorted(names & {"n", "T"}),
        vectors=sorted(names & set("dgpuvwxyz")),
        functions=sorted(set(re.findall(r"\b([fgh])\(", written))),
    )


def proved(found, work=WORK):
    """The steps of a proof that the kernel has accepted."""
    search = new_search(library(), inf)
    search.allowance = work
    steps = Script(found, []).run(search, 1).steps
    parts = json.loads(json.dumps(proof_parts(steps, None, {})))
    lemmas = Library({}, True)
    lemmas.add(parts["lemmas"])
    lemmas.check_proof(found, parts)
    return steps


def examples():
    """From "claim if one, another". A comma within brackets or between the names of `for all` parts nothing."""
    for found in pkgutil.iter_modules(vectors.__path__, f"{vectors.__name__}."):
        for name, function in inspect.getmembers(import_module(found.name), inspect.isfunction):
            example = (inspect.getdoc(function) or "").partition("Example: ")[2]
            if function.__module__ == found.name and example:
                claim, _, rest = example.partition(" if ")
                parts = [""]
                for piece in rest.split(", "):
                    goes_on = parts[-1].count("(") > parts[-1].count(")") or (len(piece) == 1 and parts[-1])
                    parts[-1:] = [f"{parts[-1]}, {piece}"] if goes_on else [parts[-1], piece]
                yield pytest.param([claim, *filter(None, parts)], id=name)


@pytest.mark.parametrize("example", list(examples()))
def test_the_example_of_each_strategy_is_proved(example):
    assert proved(statement(*example))


# Each is true with the first text in place of {}, and false with the second.
PAIRS = {
    "young": ("1 + 1/c", "1/c", "norm(x + y)**2 <= (1 + c)*norm(x)**2 + ({})*norm(y)**2", "c > 0"),
    "triangle": ("norm(z - w)", "norm(z - w)/2", "norm(x - w) <= norm(x - y) + norm(y - z) + {}"),
    "a radius that may be 0": ("R*R", "R", "dot(x, y) <= {}", "norm(x)**2 <= R**2", "norm(y)**2 <= R**2", "R >= 0"),
    "a zero vector": ("0", "1", "dot(x + w, y) == dot(x, y) + {}", "norm(w) == 0"),
    "co-coercivity": ("1", "2", "dot(g(x) - g(y), x - y) >= {}*norm(g(x) - g(y))**2/L", "L > 0", SMOOTH, CONVEX),
    "a long step": (
        *("2", "3", "norm(x - eta*g(x) - y + eta*g(y)) <= norm(x - y)"),
        *("L > 0", "0 < eta <= {}/L", SMOOTH, CONVEX),
    ),
    "an update with an inner product": (
        *("1", "3", "norm(y - z)**2 <= norm(w - z)**2"),
        *("y == w - dot(w - z, x)*x", "norm(x)**2 <= {}"),
    ),
    "one minimiser": (">", ">=", "x == z", "mu {} 0", STRONGLY_CONVEX, "norm(g(x)) == 0", "norm(g(z)) == 0"),
    "equations that could go in a circle": (
        *("1", "2", "norm(p - z)**2 <= norm(x - z)**2 - ({} - eta**2*L**2)*norm(x - y)**2", "eta > 0"),
        *("y == x - eta*g(x)", "p == x - eta*g(y)", "dot(g(y), y - z) >= 0", "norm(g(x) - g(y)) <= L*norm(x - y)"),
    ),
    "a midpoint": (
        *("4", "1", "f(x) - f(z) >= norm(x - z)**2/{}", "f(z) <= f(u) for all u"),
        "f(c*u + (1 - c)*v) <= c*f(u) + (1 - c)*f(v) - c*(1 - c)/2*norm(u - v)**2 for all u, v, c if 0 <= c <= 1",
    ),
    "jensen": ("n", "n/2", "f(Sum(x[i], (i, 1, n))/n) <= Sum(f(x[i]), (i, 1, n))/{}", "n >= 1", CONVEX),
    "the last iterate": (
        *("2", "8", "f(x[T + 1]) - f(z) <= L*norm(x[1] - z)**2/({}*T)"),
        *("T >= 1", "L > 0", SMOOTH, CONVEX, DESCENT),
    ),
    "mistakes of the perceptron": (
        *("2", "1", "T*c**{} <= 1", "T >= 0", "c > 0", "norm(z) <= 1", "norm(w[0]) == 0"),
        *("w[t] == w[t - 1] + x[t] for t in 1..T", "dot(w[t - 1], x[t]) <= 0 for t in 1..T"),
        *("norm(x[t]) <= 1 for t in 1..T", "dot(z, x[t]) >= c for t in 1..T"),
    ),
    "a running sum": (
        *("T", "sqrt(T)", "norm(Sum(x[t], (t, 1, T)))**2 <= {}", "T >= 1", "norm(x[t]) <= 1 for t in 1..T"),
        "dot(x[t], Sum(x[k], (k, 1, t - 1))) <= 0 for t in 1..T",
    ),
    "steps that shrink": (
        *("Sum(1/t, (t, 1, T))", "1", "Sum(f(t, x[t]) - f(t, z), (t, 1, T)) <= {}/2", "T >= 1"),
        *("x[t + 1] == x[t] - d[t]/t for t in 1..T", "norm(d[t]) <= 1 for t in 1..T"),
        "f(t, z) >= f(t, x[t]) + dot(d[t], z - x[t]) + norm(z - x[t])**2/2 for t in 1..T",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_lemma_is_proved_and_the_search_gives_up_on_its_misprint(name):
    right, wrong, *parts = PAIRS[name]
    assert proved(statement(*(part.format(right) for part in parts)))
    with pytest.raises((Stuck, Exhausted)):
        proved(statement(*(part.format(wrong) for part in parts)), LITTLE_WORK)


def test_a_proof_names_the_potential_that_it_found():
    steps = proved(statement(*(part.format("2") for part in PAIRS["the last iterate"][2:])))
    assert any("norm(x[T + 1] - z)**2" in formula for line in explain(steps) for formula in line["formulas"])


def test_the_regret_of_gradient_descent_is_proved_with_no_citation(capsys, tmp_path):
    assert main(["verify", str(EXAMPLE), "--json", "--timeout", "600", "--out", str(tmp_path)]) == 0
    claims = json.loads(capsys.readouterr().out)["claims"]
    assert [(claim["verdict"], claim["rests_on"]) for claim in claims] == [("proved", [])] * 6


coefficients = st.sampled_from([ZERO, ONE, -ONE, ONE * 2, -ONE / 3, variable("c"), ONE / variable("c") - 1])
combinations = st.builds(lambda a, b, c: a * X + b * Y + c * Z, coefficients, coefficients, coefficients)


@settings(max_examples=25)
@given(combinations.filter(lambda vector: vector != ZERO))
def test_a_vector_is_recovered_from_its_norm(vector):
    assert vector_under(apply("norm", vector).atom) in (vector, -vector)


@settings(max_examples=25)
@given(combinations, combinations, combinations)
def test_products_that_are_put_together_keep_their_value(u, v, w):
    value = dot(u, u) - dot(v, w) + variable("c")
    written = text(Writer(Context(), Vocabulary()).term(value))
    assert evaluate(statement(f"{written} >= dot(x, y + z)").show[0].left, {}) == value


@given(st.lists(st.integers(-5, 5), min_size=6, max_size=6))
def test_the_programme_finds_the_least_eigenvalue(entries):
    matrix = np.zeros((3, 3))
    matrix[np.triu_indices(3)] = entries
    goal = {(i, j): matrix[i, j] for i in range(3) for j in range(i, 3)}
    least = np.linalg.eigvalsh((matrix + matrix.T) / 2)[0]
    (shift,) = multipliers([goal, {(i, i): -1.0 for i in range(3)}], [False], 3, 0)
    assert shift == pytest.approx(max(0, -least), abs=5e-3)
    assert (multipliers([goal], [], 3, 0) is None) == (least < -1e-9)
