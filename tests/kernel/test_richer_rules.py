"""The rules for general formulas, binders and probability: what each derives, and a rejection for each side condition.

A row is the assumptions and then the steps. `d(...)` is an assumption that only says that some terms are defined.
"""

import pytest

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.functions import ANY, RELATIONS
from tests.kernel.richer_writing import (
    after,
    antiderivative,
    arith,
    cited,
    converges,
    define,
    exhaust,
    general,
    instance,
    product,
    step,
    subproof,
    substitution,
    suppose,
    swap,
    termwise,
    tower,
    use,
)


def d(*terms):
    return "; ".join(f"{term} == {term}" for term in terms)


def continuous(body):
    return step("continuous", name="k", value=f"Integral({body}, (t, -1, 1))", steps=[])


def either(value, pivot):
    return step("either", value=value, pivot=pivot, relation=">", first=[], second=[])


A, TOP = "Sum(a[i], (i, 1, n))", "Max(a[i], (i, 1, n))"
SERIES, AREA = "Sum(a[i], (i, 1, oo))", "Integral(f(t), (t, 0, 1))"
POSITIVE, CONVEX = "a[t] > 0 for t in 1..n", "f(u) >= norm(u) for all u if norm(u) <= 1"
MGF, NEVER = "E[exp(s*X)] <= 2 for all s", "X != s for all s"
FAMILY, TWO = "independent(X[i] for i in 1..n)", "independent(X, Y)"
PAIRWISE = "independent(X[i], X[j]) for i in 1..n for j in 1..n if i < j"
NAMED = define("z", "X")  # a plain number that is chosen by looking at the outcome
EARLY = "E[Sum(X[i], (i, 1, m))]"
REACH, BUILT_IN = "Sum(E[X[i]], (i, 1, K))", "independent(coin(i) for i in -oo..oo)"
COIN_SUM = "Sum(coin(i), (i, 1, n))"
LEMMAS = [
    cited("sum", f"{A} >= 0", "a[t] >= 0 for t in 1..n"),
    cited("guarded", "f(0) >= 0", "f(s) >= 0 for all s if g(s) == 0"),
    cited("entry", "w[1] >= w[1]"),
    cited("call", "f(a[1]) == f(a[1])"),
    cited("length", "norm(v) >= f(v)"),
    cited("mean", "E[X] >= c", "X >= c"),
    cited("scaled", "E[a[1]*X] == a[1]*E[X]"),
    cited("surely", "X != c"),
    cited("family", "n >= n", FAMILY),
    cited("order", "n <= C"),
    cited("chain", "0 < y <= 1/y"),
    cited("careless", "log(y) <= y"),
    cited("whole", "P[0 < K < 1] == 0"),
    cited("shielded", "c >= c", "independent((1 - c*f(c))*X, Y)"),
    cited("shielded family", "n >= n", "independent(f(X[i]) for i in 1..n)"),
    cited("stopped", "0 >= 0", "independent(X[i] for i in 1..K)"),
    cited("reach", f"{REACH} >= 0"),
]

# Assumptions, steps, and what is then evident.
DERIVED = {
    "instance": (f"{POSITIVE}; n >= 1", [instance(POSITIVE, "n")], "a[n]", ">"),
    "instance at a vector": (f"{CONVEX}; norm(x) <= 1", [instance(CONVEX, "x")], "f(x) - norm(x)", ">="),
    "instance at a random index": (f"{POSITIVE}; 1 <= K <= n", [instance(POSITIVE, "K")], "a[K]", ">"),
    "induction": (
        "a[0] > 0; a[t + 1] >= a[t] for t in 0..oo; n >= 0",
        [
            general(
                "a[t] > 0 for t in 0..oo",
                "k",
                suppose(
                    "a[k]",
                    "<=",
                    suppose("k", "==", step("rewrite", value="a[k]", old="k", new="0"), arith("a[k] - a[0]", "a[0]")),
                    use("integer-gap", {"n": "k"}),
                    instance("a[t] > 0 for t in 0..k - 1", "k - 1"),
                    instance("a[t + 1] >= a[t] for t in 0..oo", "k - 1"),
                    arith("a[k] - a[k - 1]", "a[k - 1]"),
                ),
                induction=True,
            ),
            instance("a[t] > 0 for t in 0..oo", "n"),
        ],
        "a[n]",
        ">",
    ),
    "a lemma at a sequence": (
        d("Sum(b[i]**2, (i, 1, n))"),
        [use("sum", {"n": "n", "a[t]": "b[t]**2"}, subproof("k"))],
        "Sum(b[i]**2, (i, 1, n))",
        ">=",
    ),
    "a lemma at a random term": (d("E[Y**2]"), [use("mean", {"c": "0", "X": "Y**2"}, subproof())], "E[Y**2]", ">="),
    "a lemma that grants convergence": (
        "",
        [use("exp-series", {"x": "1"})],
        "Sum(1**k/factorial(k), (k, 0, oo)) - e",
        "==",
    ),
    "a link that shows the next one defined": (d("y"), [use("chain", {"y": "y"})], "1/y - y", ">="),
    "a sum that may be empty": (POSITIVE, [termwise(f"1 @ {A}", instance(POSITIVE, "k"))], A, ">="),
    "a sum with a term": (f"{POSITIVE}; n >= 1", [termwise(f"1 @ {A}", instance(POSITIVE, "k"))], A, ">"),
    "an integral that may be empty": (
        f"c >= 0; {d('Integral(exp(t), (t, 0, c))')}",
        [termwise("1 @ Integral(exp(t), (t, 0, c))")],
        "Integral(exp(t), (t, 0, c))",
        ">=",
    ),
    "a sum of vectors": (
        d("norm(v)", "norm(x[n])"),
        [termwise("v @ Sum(x[i], (i, 1, n)); -1 @ Sum(dot(v, x[i]), (i, 1, n))")],
        "dot(v, Sum(x[i], (i, 1, n))) - Sum(dot(v, x[i]), (i, 1, n))",
        "==",
    ),
    "a vector that need not be 0": (
        d("norm(x[n])"),
        [termwise("1 @ Sum(x[i], (i, 1, n))")],
        "norm(Sum(x[i], (i, 1, n)))**2",
        ">=",
    ),
    "a product has no termwise sign": (
        POSITIVE,
        [termwise("1 @ Prod(-a[i], (i, 1, n))", instance(POSITIVE, "k"))],
        "Prod(-a[i], (i, 1, n))",
        None,
    ),
    "an expectation": (f"X > 1; {d('E[X]')}", [termwise("1 @ E[X]; -1 @ 1")], "E[X] - 1", ">"),
    "a conditional expectation": (
        d("E[X*Y | Y]", "E[X | Y]"),
        [termwise("1 @ E[X*Y | Y]; -Y @ E[X | Y]")],
        "E[X*Y | Y] - Y*E[X | Y]",
        "==",
    ),
    "a term of a Max": (d(TOP), [step("term", value=TOP, index="n")], f"{TOP} - a[n]", ">="),
    "a term is defined": (
        f"n >= 1; {d('Sum(log(a[i]), (i, 1, n))')}",
        [step("term", value="Sum(log(a[i]), (i, 1, n))", index="n")],
        "a[n]",
        ">",
    ),
    "attain": (d(TOP), [step("attain", name="k", value=TOP)], f"{TOP} - a[k]", "=="),
    "split a series": (
        d(SERIES),
        [step("split_sum", value=SERIES, middle="1")],
        f"{SERIES} - a[1] - Sum(a[i], (i, 2, oo))",
        "==",
    ),
    "split a product": (
        f"n >= 1; {d('Prod(a[i], (i, 1, n))')}",
        [step("split_sum", value="Prod(a[i], (i, 1, n))", middle="n - 1")],
        "Prod(a[i], (i, 1, n)) - a[n]*Prod(a[i], (i, 1, n - 1))",
        "==",
    ),
    "reverse": (d(AREA), [step("reverse", value=AREA)], f"{AREA} + Integral(f(t), (t, 1, 0))", "=="),
    "reflect a sum": (
        d(A),
        [substitution(A, "Sum(a[n - i], (i, 0, n - 1))", "-1", "n")],
        f"{A} - Sum(a[n - i], (i, 0, n - 1))",
        "==",
    ),
    "scale an integral": (
        d(AREA),
        [substitution(AREA, "Integral(f(t/2)/2, (t, 0, 2))", "1/2", "0")],
        f"{AREA} - Integral(f(t/2)/2, (t, 0, 2))",
        "==",
    ),
    "swap": (
        d("Sum(E[X[i]], (i, 1, n))"),
        [swap("Sum(E[X[i]], (i, 1, n))", "E[Sum(X[i], (i, 1, n))]", termwise("1 @ Sum(X[i], (i, 1, n))", name="j"))],
        "Sum(E[X[i]], (i, 1, n)) - E[Sum(X[i], (i, 1, n))]",
        "==",
    ),
    "a bounded mean": (
        "0 <= X <= 1",
        [converges("E[X]", "", "1 @ 1", arith("1", "X")), termwise("1 @ E[X]")],
        "E[X]",
        ">=",
    ),
    "a primitive": (
        "",
        [antiderivative("Integral(1/sqrt(t), (t, 0, 1))", "2*sqrt(k)")],
        "Integral(1/sqrt(t), (t, 0, 1)) - 2",
        "==",
    ),
    "exhaust": (
        "a[t] >= 0 for t in 1..oo; Sum(a[i], (i, 1, t)) <= 3 for t in 1..oo",
        [
            exhaust(
                SERIES,
                "3",
                [instance("a[t] >= 0 for t in 1..oo", "hi")],
                [instance("Sum(a[i], (i, 1, t)) <= 3 for t in 1..oo", "hi")],
            )
        ],
        f"{SERIES} - 3",
        "<=",
    ),
    "reflect an integral": (
        d(AREA),
        [substitution(AREA, "Integral(f(1 - t), (t, 0, 1))", "-1", "1")],
        f"{AREA} - Integral(f(1 - t), (t, 0, 1))",
        "==",
    ),
    "continuous": (
        "",
        [continuous("exp(t**2)"), termwise("1 @ Integral(exp(t**2), (t, -1, 1))")],
        "Integral(exp(t**2), (t, -1, 1))",
        ">",
    ),
    "either": ("y >= 0; c > 0", [either("y**c", "y")], "y", ">="),
    "product": (
        f"{TWO}; {d('E[X]', 'E[Y**2]')}",
        [instance(TWO), product("E[X*Y**2]", "E[X]", "E[Y**2]")],
        "E[X*Y**2] - E[X]*E[Y**2]",
        "==",
    ),
    "a block and a member": (
        f"{FAMILY}; n > m; n >= 1; {d(EARLY, 'E[X[n]]')}",
        [
            instance(FAMILY),
            step("product", value="E[X[n]*Sum(X[i], (i, 1, m))]", left=EARLY, right="E[X[n]]", steps=[]),
        ],
        f"E[X[n]*Sum(X[i], (i, 1, m))] - {EARLY}*E[X[n]]",
        "==",
    ),
    "functions of the members": (
        FAMILY,
        [use("family", {"n": "n", "X[t]": "X[t]**2"}, subproof("k; l", instance(FAMILY)))],
        "1",
        ">",
    ),
    "a whole random term": ("K >= 0; " + d("P[0 < 2**K < 1]"), [use("whole", {"K": "2**K"})], "P[0 < 2**K < 1]", "=="),
    "members that are defined": (
        f"{TWO}; y > 0",
        [use("shielded", {"c": "y", "f(s)": "log(s)", "X": "X", "Y": "Y"}, subproof("", instance(TWO)))],
        "1",
        ">",
    ),
    "a coin and a draw": (
        d("E[coin(n)]", "E[draw(n)]"),
        [instance(BUILT_IN), product("E[coin(n)*draw(n)]", "E[coin(n)]", "E[draw(n)]")],
        "E[coin(n)*draw(n)] - E[coin(n)]*E[draw(n)]",
        "==",
    ),
    "a sum in a guard": (
        d("n"),
        [general("s == s for all s if Sum(s*i, (i, 1, n)) > 0", "k")],
        "1",
        ">",
    ),
    "tower": (d("E[X | Y]", "E[X]"), [tower("E[E[X | Y]]", "E[X]")], "E[E[X | Y]] - E[X]", "=="),
}

UNKNOWN, RANGE, DEFINED = "it is not known", "same limits", "only once the rule|not known to be defined"
HIDDEN, CHOSEN, OTHER = "inside an expectation", "may depend on the outcome", "not among those given"
# Assumptions, steps, and the reason for rejecting the last one.
REFUSED = {
    "instance: no such hypothesis": (POSITIVE, [instance("a[t] > 1 for t in 1..n", "n")], "not a hypothesis"),
    "instance: too few values": (POSITIVE, [instance(POSITIVE)], "values are needed"),
    "instance: below the range": (f"{POSITIVE}; n >= 0", [instance(POSITIVE, "0")], UNKNOWN),
    "instance: above the range": (POSITIVE, [instance(POSITIVE, "1")], UNKNOWN),
    "instance: not whole": (f"{POSITIVE}; 1 <= y <= n", [instance(POSITIVE, "y")], "is whole"),
    "instance: undefined": ("f(s) > 0 for all s; y >= 0", [instance("f(s) > 0 for all s", "1/y")], UNKNOWN),
    "instance: the guard": (f"{CONVEX}; {d('norm(x)')}", [instance(CONVEX, "x")], UNKNOWN),
    "instance: a number for a vector": (CONVEX, [instance(CONVEX, "1")], "needs a vector"),
    "instance: coordinates": (CONVEX, [instance(CONVEX, "(1, 0)")], "only a witness"),
    "instance: a random term under E": (MGF, [instance(MGF, "X")], HIDDEN),
    "instance: a random index under E": (
        "E[X[i]] == 0 for i in 1..2; 1 <= K <= 2",
        [
            instance("E[X[i]] == 0 for i in 1..2", "K"),
        ],
        HIDDEN,
    ),
    "instance: almost surely, at a random term": (NEVER, [instance(NEVER, "X")], "at a random term"),
    "instance: almost surely, at a chosen name": (NEVER, [NAMED, instance(NEVER, "z")], CHOSEN),
    "instance: independence at a random index": (
        "independent(X[i], Y) for i in 1..2; 1 <= K <= 2",
        [instance("independent(X[i], Y) for i in 1..2", "K")],
        "random term",
    ),
    "instance: a random range of members": (
        "independent(X[i] for i in 1..K)",
        [instance("independent(X[i] for i in 1..K)")],
        "cannot be random",
    ),
    "general: unproved": ("", [general("a[t] > 0 for t in 1..2", "k")], UNKNOWN),
    "general: undefined": ("", [general("1/s == 1/s for all s", "k")], DEFINED),
    "general: an old name": ("y > 0", [general("s > 0 for all s", "y")], "already in use"),
    "general: a stranger": ("", [general("k >= s for all s", "k")], "unknown variable"),
    "general: too few names": ("", [general("s >= s for all s", "")], "new variable is needed"),
    "general: a random name": ("X[1] > 0", [general("s >= s for all s", "X")], "sort of s"),
    "general: a number for a vector": (CONVEX, [general("norm(u) >= 0 for all u", "k")], "sort of u"),
    "general: a real is not whole": ("", [general("binomial(3, s) >= binomial(3, s) for all s", "k")], DEFINED),
    "general: the present outcome": (d("X"), [suppose("X", ">", general("X > 0", ""))], UNKNOWN),
    "general: a chosen name in the formula": (
        NEVER,
        [NAMED, general("X != z", "", instance(NEVER, "z")), instance("X != z")],
        CHOSEN,
    ),
    "general: no induction asked": (
        "",
        [general("a[t] > 0 for t in 1..9", "k", instance("a[t] > 0 for t in 1..k - 1", "k - 1"))],
        "not a hypothesis",
    ),
    "general: induction at itself": (
        "",
        [general("a[t] > 0 for t in 1..9", "k", instance("a[t] > 0 for t in 1..k - 1", "k"), induction=True)],
        UNKNOWN,
    ),
    "general: induction from -oo": ("", [general("t > 0 for t in -oo..9", "k", induction=True)], "starts somewhere"),
    "general: induction on a real": ("", [general("s > 0 for all s", "k", induction=True)], "starts somewhere"),
    "general: an unnamed constant": ("", [general("1 <~ 1", "")], "name its constants"),
    "written: not in the statement": (d("E[X]"), [step("written", formula=d("E[X**2]"), at=[])], "does not write"),
    "written: outside its sum": (
        d("Sum(E[X[i]], (i, 1, n))"),
        [step("written", formula="E[X[i]] == E[X[i]] for i in 1..n", at=["0"])],
        UNKNOWN,
    ),
    "written: where the halves of the line meet": (
        d("Integral(E[f(t, X)], (t, -oo, oo))"),
        [step("written", formula=f"{d('E[f(t, X)]')} for all t", at=[at]) for at in ("-1", "0")],
        UNKNOWN,
    ),
    "use: no subproof": (d(A), [use("sum", {"n": "n", "a[t]": "a[t]"})], "need a subproof"),
    "use: a failing subproof": (d(A), [use("sum", {"n": "n", "a[t]": "a[t]"}, subproof("k"))], UNKNOWN),
    "use: no term for a sequence": (d(A), [use("sum", {"n": "n"}, subproof("k"))], "values are needed"),
    "use: too many parameters": (
        d(A),
        [use("sum", {"n": "n", "a[t, s]": "1"}, subproof("k"))],
        "1 different parameter",
    ),
    "use: a stranger in a term": (d(A), [use("sum", {"n": "n", "a[t]": "k**2"}, subproof("k"))], "unknown variable"),
    "use: a term undefined in a premise": (d(A), [use("sum", {"n": "n", "a[t]": "1/b[t]**2"}, subproof("k"))], DEFINED),
    "use: a term undefined in a guard": ("", [use("guarded", {"f(s)": "1", "g(s)": "1/s"}, subproof("k"))], DEFINED),
    "use: a term undefined in the conclusion": ("", [use("call", {"f(s)": "1/s", "a[t]": "b[t]"})], DEFINED),
    "use: a careless citation": ("", [use("careless", {"y": "-1"})], DEFINED),
    "use: a sequence that is not whole": ("", [use("entry", {"w[t]": "1/2"})], "is whole"),
    "use: a number for a vector": ("", [use("length", {"v": "1", "f(s)": "1"})], "needs a vector"),
    "use: a vector for a random number": (d("norm(G)"), [use("surely", {"c": "0", "X": "G"})], "needs a number"),
    "use: coordinates": (d("norm(x)"), [use("length", {"v": "x", "f(s)": "dot(s, (1, 0))"})], "only a witness"),
    "use: an expectation that may be infinite": (d("Y"), [use("mean", {"c": "0", "X": "Y**2"}, subproof())], DEFINED),
    "use: a premise at the present outcome": (
        d("E[Y]"),
        [suppose("Y", ">", use("mean", {"c": "0", "X": "Y"}, subproof()))],
        UNKNOWN,
    ),
    "use: a random value": (d("Y"), [use("surely", {"c": "Y", "X": "Y"})], "at a random term"),
    "use: a chosen value": (d("X"), [NAMED, use("surely", {"c": "z", "X": "X"})], CHOSEN),
    "use: a chosen name in a term": (d("X"), [NAMED, use("surely", {"c": "0", "X": "X - z"})], CHOSEN),
    "use: a random sequence": (d("E[X*X]", "E[X]"), [use("scaled", {"a[t]": "X", "X": "X"})], "is not random"),
    "use: a random argument captured": (d("E[X*X]"), [use("call", {"f(s)": "E[X*s]", "a[t]": "X"})], HIDDEN),
    "use: constants without values": ("", [use("order", {"n": "1", "C": "1/2"})], "constants have values"),
    "use: whole at this outcome only": (
        d("P[0 < 2**K < 1]"),
        [suppose("K", ">=", use("whole", {"K": "2**K"}))],
        "is whole",
    ),
    "use: a member that cancels where it is undefined": (
        d("y", "X"),
        [use("shielded", {"c": "y", "f(s)": "1/s", "X": "X", "Y": "X"}, subproof())],
        DEFINED,
    ),
    "use: a member defined at this outcome only": (
        TWO,
        [
            suppose(
                "X", ">", use("shielded", {"c": "1", "f(s)": "0", "X": "log(X)", "Y": "Y"}, subproof("", instance(TWO)))
            )
        ],
        DEFINED,
    ),
    "use: an undefined member of a family": (
        FAMILY,
        [use("shielded family", {"n": "n", "f(s)": "s/s", "X[t]": "X[t]"}, subproof("k; l"))],
        DEFINED,
    ),
    "use: a range of members that is empty at this outcome": (
        d("X[K]"),
        [
            suppose(
                "K", "<", use("stopped", {"K": "K", "X[t]": "X[1]"}, subproof("k; l", arith("k - 1", "K - k", "-K")))
            )
        ],
        "cannot be random",
    ),
    "use: means that are finite as far as this outcome reaches": (
        d("X[K]"),
        [
            suppose(
                "K",
                "<",
                termwise(f"1 @ {REACH}", arith("k - 1", "K - k", "-K")),
                use("reach", {"K": "K", "X[t]": "X[t]"}),
            )
        ],
        "over a random range",
    ),
    "general: an undefined sum in a guard": (
        d("n"),
        [general("s == s for all s if Sum(i/(s - i), (i, 1, n)) > 0", "k")],
        DEFINED,
    ),
    "general: a series in a guard": ("", [general("s == s for all s if Sum(s*i, (i, 1, oo)) > 0", "k")], DEFINED),
    "product: a draw with itself": (
        d("E[draw(n)]", "E[draw(m)]"),
        [instance(BUILT_IN), product("E[draw(m)*draw(n)]", "E[draw(m)]", "E[draw(n)]")],
        "same member",
    ),
    "product: a draw and a variable": (
        d("E[draw(1)]", "E[X]"),
        [instance(BUILT_IN), product("E[X*draw(1)]", "E[X]", "E[draw(1)]")],
        OTHER,
    ),
    "product: a draw and an entry": (
        d("E[draw(1)]", "E[X[1]]"),
        [instance(BUILT_IN), product("E[X[1]*draw(1)]", "E[X[1]]", "E[draw(1)]")],
        OTHER,
    ),
    "product: a coin and a sum that holds it": (
        d("E[coin(n)]", f"E[{COIN_SUM}]"),
        [instance(BUILT_IN), product(f"E[{COIN_SUM}*coin(n)]", f"E[{COIN_SUM}]", "E[coin(n)]")],
        "same member",
    ),
    "product: a draw at a random index": (
        d("E[draw(K)]", "E[coin(1)]"),
        [instance(BUILT_IN), product("E[coin(1)*draw(K)]", "E[coin(1)]", "E[draw(K)]")],
        OTHER,
    ),
    "product: a draw between the indices": (
        d("E[draw(1/2)]", "E[coin(1)]"),
        [instance(BUILT_IN), product("E[coin(1)*draw(1/2)]", "E[coin(1)]", "E[draw(1/2)]")],
        "is whole",
    ),
    "use: pairwise is not mutual": (
        PAIRWISE,
        [use("family", {"n": "n", "X[t]": "X[t]"}, subproof("k; l", arith("l - k"), instance(PAIRWISE, "k; l")))],
        "no family",
    ),
    "use: members that overlap": (
        FAMILY,
        [use("family", {"n": "n", "X[t]": "Sum(X[i], (i, 1, t))"}, subproof("k; l", instance(FAMILY)))],
        "same member",
    ),
    "use: members beyond the family": (
        FAMILY,
        [use("family", {"n": "n + 1", "X[t]": "X[t]"}, subproof("k; l", instance(FAMILY)))],
        UNKNOWN,
    ),
    "termwise: a sum and an integral": (d(AREA, A), [termwise(f"1 @ {AREA}; 1 @ {A}")], RANGE),
    "termwise: 1 among sums": (d(A), [termwise(f"1 @ {A}; -1 @ 1")], RANGE),
    "termwise: other conditions": (d("E[X | Y]", "E[X]"), [termwise("1 @ E[X | Y]; -1 @ E[X]")], RANGE),
    "termwise: a series that may diverge": ("", [termwise(f"1 @ {SERIES}")], DEFINED),
    "termwise: an integral that may diverge": (d("f(0)"), [termwise(f"1 @ {AREA}")], DEFINED),
    "termwise: a mean that may be infinite": ("X > 0", [termwise("1 @ E[X]")], DEFINED),
    "termwise: an empty Max": (d("n"), [termwise(f"1 @ {TOP}")], DEFINED),
    "termwise: reversed limits": (
        d("Integral(exp(t), (t, 0, c))"),
        [termwise("1 @ Integral(exp(t), (t, 0, c))")],
        UNKNOWN,
    ),
    "termwise: a random coefficient": (d("E[X]"), [termwise("X @ E[X]")], OTHER),
    "termwise: a coefficient that is not given": (d("E[X | Y]"), [termwise("X @ E[X | Y]")], OTHER),
    "termwise: a coefficient defined at this outcome only": (
        d("E[X | Y]"),
        [suppose("Y", ">", termwise("1/Y @ E[X | Y]"))],
        UNKNOWN,
    ),
    "termwise: a chosen coefficient": (d("E[X | Y]"), [NAMED, termwise("z @ E[X | Y]")], CHOSEN),
    "termwise: a fact of the present outcome": (
        d("E[X]"),
        [suppose("X", ">", termwise("1 @ E[X]", arith("sqrt(X)")))],
        DEFINED,
    ),
    "termwise: a name that is random": (f"{d(A)}; X[1] > 0", [termwise(f"1 @ {A}", name="X")], "already in use"),
    "termwise: a vector and a number": (
        d(A, "norm(x[1])"),
        [termwise(f"1 @ Sum(x[i], (i, 1, n)); 1 @ {A}")],
        "vector is needed",
    ),
    "term: undefined": (d("n"), [step("term", value=TOP, index="n")], DEFINED),
    "term: below": (d(TOP), [step("term", value=TOP, index="0")], UNKNOWN),
    "term: above": (d(TOP), [step("term", value=TOP, index="2")], UNKNOWN),
    "term: not whole": (f"{d(TOP)}; 1 <= y <= n", [step("term", value=TOP, index="y")], "is whole"),
    "term: the end of an integral": (d(AREA), [step("term", value=AREA, index="0")], UNKNOWN),
    "term: a chosen name": (MGF, [NAMED, instance(MGF, "z"), step("term", value="E[exp(z*X)]", index="0")], CHOSEN),
    "attain: undefined": (d("n"), [step("attain", name="k", value=TOP)], DEFINED),
    "attain: a sum": (d(A), [step("attain", name="k", value=A)], "single Max"),
    "split: neither whole nor parts": ("", [step("split_sum", value=SERIES, middle="1")], DEFINED),
    "split: a Max": (d(TOP), [step("split_sum", value=TOP, middle="1")], "expected a single"),
    "split: outside an integral": (d(AREA), [step("split_sum", value=AREA, middle="2")], UNKNOWN),
    "split: before an integral": (d(AREA), [step("split_sum", value=AREA, middle="-1/2")], UNKNOWN),
    "split: a first term that cancels": (
        d("Sum(a[i]/a[i], (i, 2, oo))"),
        [step("split_sum", value="Sum(a[i]/a[i], (i, 1, oo))", middle="1")],
        DEFINED,
    ),
    "split: a hole at the middle": (
        d("Integral(t/t, (t, -1, 0))", "Integral(t/t, (t, 0, 1))"),
        [step("split_sum", value="Integral(t/t, (t, -1, 1))", middle="0")],
        DEFINED,
    ),
    "reverse: undefined": (d("f(0)"), [step("reverse", value=AREA)], DEFINED),
    "substitution: undefined": ("", [substitution(SERIES, "Sum(a[i + 1], (i, 0, oo))", "1", "1")], DEFINED),
    "substitution: another kind": (d(A), [substitution(A, "Prod(a[i], (i, 1, n))", "1", "0")], "single Sum"),
    "substitution: other limits": (d(A), [substitution(A, "Sum(a[i + 1], (i, 0, n))", "1", "1")], UNKNOWN),
    "substitution: another body": (d(A), [substitution(A, "Sum(a[i], (i, 0, n - 1))", "1", "1")], UNKNOWN),
    "substitution: an undefined body": (d(A), [substitution(A, "Sum(a[i]*b[i]/b[i], (i, 1, n))", "1", "0")], DEFINED),
    "substitution: every second term": (
        d("Sum(a[i], (i, 0, 2*n))"),
        [substitution("Sum(a[i], (i, 0, 2*n))", "Sum(a[2*i], (i, 0, n))", "2", "0")],
        "only be shifted",
    ),
    "substitution: a reflected series": (
        d(SERIES),
        [substitution(SERIES, "Sum(a[-i], (i, -1, oo))", "-1", "0")],
        "only be shifted",
    ),
    "substitution: without the scale": (
        d(AREA),
        [substitution(AREA, "Integral(f(t/2), (t, 0, 2))", "1/2", "0")],
        UNKNOWN,
    ),
    "substitution: a negative scale": (
        d(AREA),
        [substitution(AREA, "Integral(-2*f(1 - 2*t), (t, 1/2, 0))", "-2", "1")],
        UNKNOWN,
    ),
    "swap: undefined": (d("X[n]"), [swap("Sum(E[X[i]], (i, 1, n))", "E[Sum(X[i], (i, 1, n))]")], DEFINED),
    "swap: a random limit": (
        d("Sum(E[X[i]], (i, 1, K))"),
        [swap("Sum(E[X[i]], (i, 1, K))", "E[Sum(X[i], (i, 1, K))]")],
        "random limit",
    ),
    "swap: other limits": (
        d("Sum(E[X[i]], (i, 1, n))"),
        [swap("Sum(E[X[i]], (i, 1, n))", "E[Sum(X[i], (i, 0, n))]")],
        "limits must be the same",
    ),
    "swap: a triangle": (
        d("Sum(Sum(a[i, j], (j, 1, i)), (i, 1, n))"),
        [swap("Sum(Sum(a[i, j], (j, 1, i)), (i, 1, n))", "Sum(Sum(a[i, j], (i, 1, n)), (j, 1, n))")],
        "limits must be the same",
    ),
    "swap: another body": (
        d("Sum(E[X[i]], (i, 1, n))"),
        [swap("Sum(E[X[i]], (i, 1, n))", "E[Sum(-X[i], (i, 1, n))]")],
        "bodies must be the same",
    ),
    "swap: an undefined body": (
        d("Sum(E[X[i]], (i, 1, n))"),
        [swap("Sum(E[X[i]], (i, 1, n))", "E[Sum(X[i]**2/X[i], (i, 1, n))]")],
        DEFINED,
    ),
    "converges: bounded on one side": ("X <= 1", [converges("E[X]", "", "1 @ 1")], UNKNOWN),
    "converges: bounded on the other": ("X >= -1", [converges("E[X]", "", "1 @ 1")], UNKNOWN),
    "converges: a long vector": (d("norm(G)"), [converges("E[G]", "", "1 @ 1")], UNKNOWN),
    "converges: by what may diverge": (d("X"), [converges("E[X]", "1 @ E[X + 0]")], DEFINED),
    "converges: an undefined body": (d("X"), [converges("E[X/X]", "1 @ 1")], DEFINED),
    "converges: a random coefficient": (d("E[X]"), [converges("E[X*X]", "X @ E[X]")], OTHER),
    "converges: another range": (d(AREA), [converges("Integral(f(t), (t, 0, 2))", f"1 @ {AREA}")], RANGE),
    "converges: a mean by a sum": (d(A, "X"), [converges("E[X]", f"1 @ {A}")], RANGE),
    "converges: a constant series": ("", [converges("Sum(i - i + 1, (i, 1, oo))", "1 @ 1")], "infinite range"),
    "converges: conditionally": (d(SERIES), [converges("Sum(abs(a[i]), (i, 1, oo))", "", f"1 @ {SERIES}")], UNKNOWN),
    "exhaust: terms of any sign": (
        "Sum(a[i], (i, 1, t)) <= 3 for t in 1..oo",
        [exhaust(SERIES, "3", [], [instance("Sum(a[i], (i, 1, t)) <= 3 for t in 1..oo", "hi")])],
        UNKNOWN,
    ),
    "exhaust: no bound": (
        "",
        [exhaust("Sum(a[i]**2, (i, 1, oo))", "3", [], [termwise("1 @ Sum(a[i]**2, (i, 1, hi))")])],
        UNKNOWN,
    ),
    "exhaust: a bound that moves": ("", [exhaust("Sum(a[i]**2, (i, 1, oo))", "hi")], "not a variable"),
    "exhaust: an undefined term": ("", [exhaust("Sum(0/a[i], (i, 1, oo))", "3")], DEFINED),
    "exhaust: an empty range": ("c >= 0", [exhaust("Integral(t**2, (t, 0, c))", "-1")], UNKNOWN),
    "antiderivative: of another function": ("", [antiderivative("Integral(t, (t, 0, 1))", "k**2")], UNKNOWN),
    "antiderivative: across a pole": ("", [antiderivative("Integral(1/t**2, (t, -1, 1))", "-1/k")], UNKNOWN),
    "antiderivative: an undefined integrand": ("", [antiderivative("Integral(t/t, (t, -1, 1))", "k")], DEFINED),
    "antiderivative: a primitive with no value where the range is empty": (
        "c >= 0",
        [antiderivative("Integral(t, (t, 0, c))", "k**2/2 + 1/c")],
        UNKNOWN,
    ),
    "continuous: a pole": ("", [continuous("1/t")], DEFINED),
    "continuous: a pole at an end": ("", [continuous("1/exp(log(1 - t))")], DEFINED),
    "continuous: any function": (d("f(0)"), [continuous("f(t)")], "not known to be continuous"),
    "continuous: a base that may be 0": ("", [continuous("abs(t)**abs(t)")], UNKNOWN),
    "either: one case only": (d("y"), [either("sqrt(y)", "y")], DEFINED),
    "either: the other case only": (d("y"), [either("sqrt(-y)", "y")], DEFINED),
    "either: an undefined pivot": (d("y"), [either("1", "1/y")], UNKNOWN),
    "product: no independence": (d("E[X]", "E[Y]"), [product("E[X*Y]", "E[X]", "E[Y]")], "no family"),
    "product: with itself": (f"{TWO}; {d('E[X]')}", [instance(TWO), product("E[X*X]", "E[X]", "E[X]")], "same member"),
    "product: a stranger": (f"{TWO}; {d('E[X]', 'E[Z]')}", [instance(TWO), product("E[X*Z]", "E[X]", "E[Z]")], OTHER),
    "product: an infinite factor": (f"{TWO}; {d('E[X]')}", [instance(TWO), product("E[X*Y]", "E[X]", "E[Y]")], DEFINED),
    "product: another body": (
        f"{TWO}; {d('E[X]', 'E[Y]')}",
        [instance(TWO), product("E[X + Y]", "E[X]", "E[Y]")],
        UNKNOWN,
    ),
    "product: indices that may agree": (
        f"{FAMILY}; 1 <= m <= n; n >= 1; {d('E[X[m]]', 'E[X[n]]')}",
        [instance(FAMILY), product("E[X[m]*X[n]]", "E[X[m]]", "E[X[n]]")],
        "same member",
    ),
    "product: a member inside a block": (
        f"{FAMILY}; 1 <= m <= n; n >= 2; {d(EARLY, 'E[X[2]]')}",
        [instance(FAMILY), product("E[X[2]*Sum(X[i], (i, 1, m))]", EARLY, "E[X[2]]")],
        "same member",
    ),
    "product: a reflected block": (
        f"{FAMILY}; {d('E[Sum(X[n - i], (i, 1, m))]', 'E[X[1]]')}",
        [instance(FAMILY), product("E[X[1]*Sum(X[n - i], (i, 1, m))]", "E[Sum(X[n - i], (i, 1, m))]", "E[X[1]]")],
        "plus a constant",
    ),
    "product: a block with a random end": (
        f"{FAMILY}; {d('E[Sum(X[i], (i, 1, K))]', 'E[X[1]]')}",
        [instance(FAMILY), product("E[X[1]*Sum(X[i], (i, 1, K))]", "E[Sum(X[i], (i, 1, K))]", "E[X[1]]")],
        "random limit",
    ),
    "tower: crossed conditions": (d("E[X | Y]", "E[X | Z]"), [tower("E[E[X | Y] | Z]", "E[X | Z]")], OTHER),
    "tower: a finer condition": (d("E[X | abs(Y)]", "E[X | Y]"), [tower("E[E[X | abs(Y)] | Y]", "E[X | Y]")], OTHER),
    "tower: another body": (d("E[X | Y]", "E[Y]"), [tower("E[E[X | Y]]", "E[Y]")], "expected E"),
    "tower: other conditions": (d("E[X | Y]"), [tower("E[E[X | Y]]", "E[X | Y]")], "expected E"),
    "tower: an infinite mean": (d("X", "Y"), [tower("E[E[X | Y]]", "E[X]")], DEFINED),
    "tower: an undefined condition": (d("E[X]", "Y"), [tower("E[E[X | 1/Y]]", "E[X]")], DEFINED),
    "arith: a vector": (d("norm(x)"), [arith("x; x")], "not a vector"),
    "define: a vector": (d("norm(x)"), [define("k", "x")], "not a vector"),
    "rewrite: unequal vectors": (d("f(x)", "f(v)"), [step("rewrite", value="f(x)", old="x", new="v")], UNKNOWN),
    "rewrite: a number for a vector": (d("f(x)"), [step("rewrite", value="f(x)", old="x", new="1")], "never equal"),
}


@pytest.mark.parametrize("name", DERIVED)
def test_a_rule_derives_this_and_no_more(name):
    assume, steps, source, relation = DERIVED[name]
    context, value = after(assume, *steps, lemmas=LEMMAS)
    assert context.sign(value(source)) == RELATIONS.get(relation, ANY)


@pytest.mark.parametrize("name", REFUSED)
def test_a_step_without_its_side_condition_is_rejected(name):
    assume, steps, reason = REFUSED[name]
    with pytest.raises(Rejected, match=reason) as caught:
        after(assume, *steps, lemmas=LEMMAS)
    assert str(caught.value).startswith(f"step {len(steps)} ")


def test_a_written_expectation_is_finite_only_where_its_body_is_defined():
    steps = step("written", formula=d("E[log(X)]"), at=[]), termwise("1 @ E[log(X)]")
    context, value = after("X > 0", *steps, claim="E[log(X)] > 0")
    context.admit(value("E[log(X)]"))
    with pytest.raises(Rejected, match="log is not known to be defined"):
        after("X >= 0", *steps, claim="E[log(X)] > 0")


def test_a_local_vector_cannot_take_a_name_of_the_statement():
    with pytest.raises(Rejected, match="name of its own"):
        after("y > 0", local_vectors=["y"])
