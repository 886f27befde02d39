"""Of all the facts in force, those that can bear on a step, stated for the indices at which the step needs them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from rvc_verify.latex.formulas.nodes import SCOPES, Node, depends_on, replaced, walk
from rvc_verify.latex.formulas.sorts import quantities
from rvc_verify.paper.context.facts import REVERSED, Fact, is_single, leaves
from rvc_verify.paper.steps import Origin

MAX_DIRECT, MAX_INDIRECT, MAX_BOUNDS, MAX_INSTANCES = 6, 4, 12, 4
NEAR = 2  # a distance
INDEX_LETTERS = ("i", "j", "k", "t", "s")


def with_scopes(node: Node, outer: tuple[Node, ...] = ()) -> list[tuple[Node, tuple[Node, ...]]]:
    """Every part whose value counts, with the binders around it."""
    found = []

    def visit(part: Node, scopes: tuple[Node, ...]) -> None:
        found.append((part, scopes))
        if part.op in SCOPES:
            visit(part.args[0], (*scopes, part))
            if part.args[2].op == "range":
                visit(part.args[2], scopes)
        elif part.op not in ("opaque", "P", "indicator"):
            for arg in part.args[: 1 if part.op in ("E", "Var", "norm") else None]:
                visit(arg, scopes)

    visit(node, outer)
    return found


def for_each(node: Node, scopes: Sequence[Node]) -> Node | None:
    """The formula for all values of those bound variables that it mentions. None under an integral."""
    for scope in reversed(scopes):
        if any(depends_on(node, variable) for variable in scope.args[1].args):
            if scope.op == "Integral":
                return None
            node = Node("for", (node, *scope.args[1:]))
    return node


def instances(fact: Fact, step: Node) -> Iterator[Fact]:
    """A fact about a_i holds for each i that the step sums over, and a definition of f(x) holds for any x."""
    uses, free = indexed(step), free_symbols(step)
    patterns = [fact.node.args[0]] if fact.defines else [part for part, scopes in indexed(fact.node) if not scopes]
    for pattern in dict.fromkeys(part for part in patterns if part.op == "name" and part.args):
        for use, scopes in uses:
            if use.text != pattern.text or not (scopes or fact.defines):
                continue
            bound = {variable for scope in scopes for variable in scope.args[1].args}
            values = {old: new for old, new in zip(pattern.args, use.args, strict=True) if old != new}
            if fact.defines:
                rest = set(walk(fact.node.args[1]))
                fits = all(old.is_symbol and old in rest for old in values) and len(set(pattern.args)) == len(
                    pattern.args
                )
                # No variable that the definition binds may capture an argument.
                captured = (x for part in rest if part.op in SCOPES for x in part.args[1].args)
                fits &= not any(depends_on(new, x) for x in captured for new in values.values())
            else:
                fits = all(
                    old.text in INDEX_LETTERS and old not in free and new in bound for old, new in values.items()
                )
            if fits and (node := for_each(replaced(fact.node, values), scopes)) and node != fact.node:
                yield replace(fact, node=node)


@lru_cache(maxsize=4096)
def says_something(node: Node, kind: str) -> bool:
    """A link with the same quantities on both sides is algebra, or a slip; neither is a hypothesis."""
    fact = Fact(node, Origin(kind))
    if any(side.text == "\\dots" for side in fact.comparison.args):
        return False
    if fact.bounded:
        return fact.node.op == "whole" or not any(part.op == "infinity" for part in walk(fact.node))
    left, right = map(set, map(quantities, fact.comparison.args))
    is_bound = fact.comparison.op != "==" and fact.origin.kind in (
        "the text",
        "a comment",
        "a side note",
        "the statement",
    )
    return bool(fact.leaves) and (
        left != right or is_bound or any(side.op in ("P", "E") for side in fact.comparison.args)
    )


def subject_of(fact: Fact) -> tuple[Node, str] | None:
    """The one quantity that the fact gives a value or a bound, and how."""
    left, right = fact.node.args if fact.node.op in REVERSED else (fact.node, fact.node)
    for side, op in ((left, fact.node.op), (right, REVERSED.get(fact.node.op, ""))):
        if left != right and is_single(side) and quantities(side) and not fact.bounded:
            return side, op[0]
    return None


def relevant(step: Node, facts: Sequence[Fact]) -> list[Fact]:
    wanted = leaves(step) | {part.text for part in walk(step) if part.is_symbol}
    chosen: dict[Node, Fact] = {}
    for _ in range(2):
        reached = set(wanted)
        for number, fact in enumerate(facts, 1):
            if fact.node in chosen or fact.leaves.isdisjoint(wanted) or not says_something(fact.node, fact.origin.kind):
                continue
            for found in (fact, *list(dict.fromkeys(instances(fact, step)))[:MAX_INSTANCES]):
                chosen.setdefault(found.node, found if fact.chain else replace(found, chain=-number))
            reached |= fact.leaves if fact.distance <= NEAR or fact.defines else set()
        wanted = frozenset(reached)
    kept = without_loose_ends(step, sorted(chosen.values(), key=lambda fact: fact.distance))
    kept = without_loose_ends(step, without_circles(list(one_for_each_subject(step, kept))))
    # Those that speak of nothing but the step's own quantities come first.
    own = marks(step) | {part.text for part, _ in indexed(step)}
    direct = [fact for fact in kept if not fact.bounded and marks(fact.node, arguments=False) <= own]
    others = [
        fact for fact in kept if not fact.bounded and fact not in direct and (fact.distance <= NEAR or fact.defines)
    ]
    bounds = [fact for fact in kept if fact.bounded]
    kept = without_loose_ends(step, [*direct[:MAX_DIRECT], *others[:MAX_INDIRECT], *bounds])
    return [fact for fact in kept if not fact.bounded] + [fact for fact in kept if fact.bounded][:MAX_BOUNDS]


def one_for_each_subject(step: Node, facts: Sequence[Fact]) -> Iterator[Fact]:
    """Two formulas for one quantity are two cases, or a step between them; taken together they would prove too much.

    Of those from the nearest chain that has any, the one that is most like the step is kept.
    """
    own = marks(step)
    rivals: dict[tuple[Node, str], list[Fact]] = {}
    for fact in facts:
        if subject := subject_of(fact):
            rivals.setdefault(subject, []).append(fact)
    losers = set()
    for (side, op), group in rivals.items():
        best = min(
            group,
            key=lambda fact: (len(marks(fact.node, arguments=False) - own) > (side.key not in own), fact.distance),
        )
        # A quantity that is not in the step can only link two formulas.
        rest = [fact for fact in group if fact is not best]
        is_link = (
            side.key not in own and op == "=" and rest and rest[0].chain != best.chain and rest[0].distance <= NEAR
        )
        losers |= {fact.node for fact in rest[1 if is_link else 0 :] if op == "=" or fact.chain > 0}
    return (fact for fact in facts if fact.node not in losers)


def without_circles(facts: list[Fact]) -> list[Fact]:
    """Of a = b, b = c and a = c, two are enough. Those that give a quantity a formula are kept first."""
    classes: dict[Node, set[Node]] = {}
    needless = set()
    equations = [fact for fact in facts if fact.node.op == "=="]
    for fact in sorted(equations, key=lambda fact: sum(map(is_single, fact.node.args)) != 1):
        left, right = (classes.setdefault(side, {side}) for side in fact.node.args)
        if left is right:
            needless.add(fact.node)
        left |= right
        classes |= dict.fromkeys(right, left)
    return [fact for fact in facts if fact.node not in needless]


@lru_cache(maxsize=4096)
def marks(node: Node, arguments: bool = True) -> frozenset[str]:
    """The quantities of a formula. One that varies with a bound index stands for all of its kind."""
    found = set()
    values = None if arguments else set(quantities(node))
    for part, scopes in with_scopes(node):
        bound = [variable for scope in scopes for variable in scope.args[1].args]
        if (
            part.op in ("name", "opaque", "P")
            and part not in bound
            and (values is None or part in values or part.op == "P")
        ):
            is_varying = part.op == "name" and any(depends_on(part, variable) for variable in bound)
            found.add(part.text if is_varying else part.key)
    return frozenset(found)


@lru_cache(maxsize=4096)
def indexed(node: Node) -> list[tuple[Node, tuple[Node, ...]]]:
    """The names that have indices or arguments, with the binders around each."""
    return [(part, scopes) for part, scopes in with_scopes(node) if part.op == "name" and part.args]


@lru_cache(maxsize=4096)
def free_symbols(node: Node) -> frozenset[Node]:
    return frozenset(part for part, scopes in with_scopes(node) if part.is_symbol and not scopes)


def without_loose_ends(step: Node, facts: list[Fact]) -> list[Fact]:
    """A fact with a quantity that stands nowhere else can always be met, and so says nothing of the step."""
    kinds = {part.key: part.text for node in (step, *(fact.node for fact in facts)) for part, _ in indexed(node)}
    rows = [(fact, marks(fact.node), marks(fact.node, arguments=False)) for fact in facts]
    while True:
        by_chain = {
            (fact.chain or i, mark) for i, (fact, own, _) in enumerate(rows, 1) if not fact.bounded for mark in own
        }
        counts = Counter([*marks(step), *(mark for _, mark in by_chain)])
        used = set(counts)
        counts.update(mark for fact, _, values in rows if fact.bounded and fact.distance <= NEAR for mark in values)
        for key, kind in kinds.items():
            if key in counts and kind in counts:  # an entry, and a sum over its kind
                counts[key], counts[kind] = counts[key] + 1, counts[kind] + 1
        shared = {mark for mark, count in counts.items() if count > 1}
        kept = [(fact, own, values) for fact, own, values in rows if values <= (used if fact.bounded else shared)]
        if len(kept) == len(rows):
            return [fact for fact, _, _ in kept]
        rows = kept
