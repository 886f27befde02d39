"""The kernel's richer rules, applied to a proof under construction.

Each function runs one rule and records its step; the side conditions must be evident already. What the rule gives is
then evident, but the search works from it only after `absorb`. A tactic for a subproof starts with the facts of its
place absorbed.
"""

from collections.abc import Callable, Mapping, Sequence

from rvc_verify.kernel.context import Context
from rvc_verify.kernel.rules import probability, quantifiers, statements, totals
from rvc_verify.kernel.rules.quantifiers import Generalisation
from rvc_verify.kernel.rules.scalars import Subproof
from rvc_verify.kernel.values import Atom, Value, variable
from rvc_verify.language import Formula, General, Independent, Lambda, Sort, Term, text
from rvc_verify.prover.algebra.polynomials import size
from rvc_verify.prover.richer import steps as step
from rvc_verify.prover.state import Proof, Tactic
from rvc_verify.prover.steps import Formula as Shown
from rvc_verify.prover.steps import Note, SplitSum, Step, Termwise

AtIndex = Callable[[Proof, Value], object]  # a tactic, given the arbitrary index
AtPoints = Callable[[Proof, Formula, Sequence[Mapping[str, Value]]], object]  # given what to show, and where
LOCAL_VECTOR = "v_local"  # how the name of a new vector variable starts; a certificate lists these names


def absorb(proof: Proof, before: Context) -> None:
    """Work from the facts that the context has gained, the simplest first."""
    gained = [value for value, signs in proof.context.facts.items() if before.facts.get(value) != signs]
    for value in sorted(gained, key=lambda value: (max(atom.height for atom in value.atoms), size(value))):
        if not value.closed and not proof.context.absurd:
            proof.add(value, proof.context.sign(value))


def subproof(proof: Proof, steps: list[Step], tactic: Tactic, another_outcome: bool = False) -> Subproof:
    def run(context: Context) -> Context:
        inner, before = proof.fork(context=context), proof.context
        if another_outcome:
            inner.forget_outcome()  # type: ignore[attr-defined]
            before = Context(facts={value: signs for value, signs in before.facts.items() if not value.random})
        absorb(inner, before)
        if not inner.context.absurd:
            tactic(inner)
        steps.extend(inner.steps)
        return inner.context

    return run


def tell(proof: Proof, words: str, *formulas: Shown) -> None:
    """A line of the readable proof for the last step, with the lines of that step's subproof under it."""
    proof.steps.append(Note(words, formulas, proof.context, within=getattr(proof.steps[-1], "steps", ())))


def within(proof: Proof, atom: Atom, name: str, steps: list[Step], tactic: AtIndex) -> Subproof:
    return subproof(proof, steps, lambda inner: tactic(inner, variable(name)), atom.op in ("E", "E|"))


def fresh_names(proof: Proof, *stems: str) -> list[str]:
    names: list[str] = []
    for stem in stems:
        name = proof.fresh(stem)
        while name in names:
            name = proof.fresh(name + "'")
        names.append(name)
    return names


def fresh_variables(proof: Proof, formula: Formula) -> list[Value]:
    """One for each clause, and two for an independent family."""
    clauses = list(formula.clauses) if isinstance(formula, General) else []
    if isinstance(formula, General) and isinstance(formula.body, Independent) and formula.body.clause:
        clauses += [formula.body.clause] * 2
    vectors = [clause.variable.sort.vector for clause in clauses]
    stems = [LOCAL_VECTOR if vector else "k" if c.whole else "z" for c, vector in zip(clauses, vectors, strict=True)]
    return [variable(name, Sort(vector)) for name, vector in zip(fresh_names(proof, *stems), vectors, strict=True)]


def generalisation(
    proof: Proof, formula: Formula, point: Mapping[str, Value], anywhere: bool, steps: list[Step], tactic: AtPoints
) -> Generalisation:
    names = fresh_variables(proof, formula)
    points = quantifiers.entered(proof.context, formula, names, point, anywhere)[1]
    return Generalisation(names, subproof(proof, steps, lambda inner: tactic(inner, formula, points), anywhere))


def instance(proof: Proof, formula: General, values: Sequence[Value]) -> None:
    proof.context = quantifiers.instance(proof.context, formula, values)
    proof.steps.append(step.Instance(text(formula), values))


def written(proof: Proof, formula: General, values: Sequence[Value]) -> None:
    proof.context = quantifiers.written(proof.context, formula, values)
    proof.steps.append(step.Written(text(formula), values))


def general(proof: Proof, formula: General, tactic: AtPoints, induction: bool = False) -> None:
    """In a proof by induction, the induction hypothesis is the last general formula of the tactic's context."""
    steps: list[Step] = []
    shown = generalisation(proof, formula, {}, quantifiers.depends_on_outcome(formula), steps, tactic)
    proof.context = quantifiers.general(proof.context, formula, shown, induction)
    proof.steps.append(step.Generalise(text(formula), induction, shown.names, steps))


def use(
    proof: Proof, name: str, point: Mapping[str, Value], terms: Mapping[str, Term | Lambda], tactic: AtPoints
) -> None:
    """`terms` are for the random variables and the families; the tactic proves each of the statement's premises."""
    statement, at = proof.search.statements[name], statements.renamed_point(point, terms)
    shown, premises = [], []
    for premise in statements.premises(statement):
        steps: list[Step] = []
        formula, anywhere = statements.specialised(premise, statement, terms), quantifiers.depends_on_outcome(premise)
        shown.append(generalisation(proof, formula, at, anywhere, steps, tactic))
        premises.append({"names": shown[-1].names, "steps": steps})
    proof.context = statements.use(proof.context, statement, point, terms, shown)
    given: dict[str, Value | Term] = dict(point)
    for key, term in terms.items():
        if isinstance(term, Lambda):
            given[f"{key[:-1]}{', '.join(term.parameters)}{key[-1]}"] = term.body
        else:
            given[key] = term
    proof.steps.append(step.Apply(name, given, premises))  # type: ignore[arg-type]


def termwise(proof: Proof, products: step.Pairs, tactic: AtIndex) -> None:
    first = next(total.atom for _, total in products if total.atom)
    name, steps = proof.fresh("i"), list[Step]()
    proof.context = totals.termwise(proof.context, name, products, within(proof, first, name, steps, tactic))
    proof.steps.append(Termwise(name, products, steps))


def term(proof: Proof, atom: Atom, index: Value) -> None:
    proof.context = totals.term(proof.context, atom.value, index)
    proof.steps.append(step.TermAt(atom.value, index))


def attain(proof: Proof, atom: Atom) -> Value:
    """The index at which a Max is attained."""
    name = proof.fresh("j")
    proof.context = totals.attain(proof.context, name, atom.value)
    proof.steps.append(step.Attain(name, atom.value))
    return variable(name)


def split(proof: Proof, atom: Atom, middle: Value) -> None:
    proof.context = totals.split_sum(proof.context, atom.value, middle)
    proof.steps.append(SplitSum(atom.value, middle))


def reverse(proof: Proof, atom: Atom) -> None:
    proof.context = totals.reverse(proof.context, atom.value)
    proof.steps.append(step.Reverse(atom.value))


def substitution(proof: Proof, old: Atom, new: Atom, scale: Value, offset: Value, tactic: AtIndex) -> None:
    name, steps = proof.fresh("i"), list[Step]()
    parts = name, old.value, new.value, scale, offset
    proof.context = totals.substitution(proof.context, *parts, within(proof, new, name, steps, tactic))
    proof.steps.append(step.Substitution(*parts, steps))


def swap(proof: Proof, old: Atom, new: Atom, tactic: AtIndex) -> None:
    names, steps = fresh_names(proof, "i", "j"), list[Step]()
    inside = within(proof, new, names[0], steps, tactic)
    proof.context = totals.swap(proof.context, names, old.value, new.value, inside)
    proof.steps.append(step.Swap(names, old.value, new.value, steps))


def converges(proof: Proof, atom: Atom, near: step.Pairs, bound: step.Pairs, tactic: AtIndex) -> None:
    name, steps = proof.fresh("x"), list[Step]()
    inside = within(proof, atom, name, steps, tactic)
    proof.context = totals.converges(proof.context, name, atom.value, near, bound, inside)
    proof.steps.append(step.Converges(name, atom.value, near, bound, steps))


def exhaust(proof: Proof, atom: Atom, bound: Value, terms: AtIndex, parts: AtIndex) -> None:
    """`terms` is given an arbitrary index, and `parts` an arbitrary partial total."""
    names, first, second = fresh_names(proof, "a", "b"), list[Step](), list[Step]()
    partial = totals.partial_total(proof.context, atom, names)[1]
    subproofs = (
        within(proof, atom, names[1], first, terms),
        subproof(proof, second, lambda inner: parts(inner, partial)),
    )
    proof.context = totals.exhaust(proof.context, names, atom.value, bound, *subproofs)
    proof.steps.append(step.Exhaust(names, atom.value, bound, first, second))


def antiderivative(proof: Proof, atom: Atom, name: str, primitive: Value, closed: AtIndex, interior: AtIndex) -> None:
    """`primitive` is a function of the fresh `name`."""
    first, second = list[Step](), list[Step]()
    subproofs = within(proof, atom, name, first, closed), within(proof, atom, name, second, interior)
    proof.context = totals.antiderivative(proof.context, name, atom.value, primitive, *subproofs)
    proof.steps.append(step.Antiderivative(name, atom.value, primitive, first, second))


def product(proof: Proof, atom: Atom, left: Value, right: Value, tactic: Tactic) -> None:
    steps: list[Step] = []
    inside = subproof(proof, steps, tactic, another_outcome=True)
    proof.context = probability.product_rule(proof.context, atom.value, left, right, inside)
    proof.steps.append(step.Product(atom.value, left, right, steps))


def tower(proof: Proof, atom: Atom, plain: Value, tactic: Tactic) -> None:
    steps: list[Step] = []
    inside = subproof(proof, steps, tactic, another_outcome=True)
    proof.context = probability.tower(proof.context, atom.value, plain, inside)
    proof.steps.append(step.Tower(atom.value, plain, steps))
