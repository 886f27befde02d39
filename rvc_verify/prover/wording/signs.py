"""The signs that let log|p| be written without bars, and a factor be turned the way in which it is positive."""

from dataclasses import dataclass, field
from functools import cached_property

from rvc_verify.kernel.context import Context
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, POSITIVE
from rvc_verify.kernel.values import Value
from rvc_verify.prover.algebra.polynomials import coefficients, monomials, open_atoms

MAX_TERMS, MAX_FACTS = 40, 30
COUNTS = ("size", "dim", "vcdim")  # the kernel learns their signs from axioms, which a proof may not need


@dataclass(eq=False)
class KnownSigns:
    """The kernel's context forgets the side conditions of a step, so the easy ones are found again here."""

    context: Context
    found: dict[Value, int | None] = field(default_factory=dict)

    def __call__(self, value: Value) -> int | None:
        """1 if the value is known not to be negative, and -1 if it is known not to be positive."""
        if value not in self.found:
            self.found[value] = next((sign for sign in (1, -1) if self.is_plain(value * sign)), None)
        return self.found[value]

    def is_plain(self, value: Value) -> bool:
        """Whether it is evidently not negative, or each coefficient in one of its atoms is."""
        if self.context.holds(value, NONNEGATIVE) or (value.atom is not None and value.atom.op in COUNTS):
            return True
        if not value.den.is_one() or not 1 < len(value.num) <= MAX_TERMS:
            return False
        if all(self.context.holds(term, NONNEGATIVE) for term in monomials(value)):
            return True
        atom = next((atom for atom in open_atoms(value, "exp", "sqrt")), None)
        return atom is not None and all(map(self.is_plain, coefficients(value, atom)))

    @cached_property
    def bounds(self) -> list[Value]:
        """The facts that are linear, each as a value that is not negative."""
        linear = [fact for fact in self.context.facts if fact.den.is_one() and fact.num.total_degree() == 1]
        return [fact * sign for fact in linear[:MAX_FACTS] for sign in (1, -1) if self.is_plain(fact * sign)]

    def follows(self, value: Value, steps: int) -> bool:
        """Whether it is plainly not negative once so many of its atoms are put at their bounds."""
        if self.is_plain(value):
            return True
        if not steps or not value.den.is_one() or len(value.num) > MAX_TERMS:
            return False
        if value.num.total_degree() > 1:
            return all(c > 0 for c in value.num.coeffs()) and all(self.follows(x.value, steps) for x in value.atoms)
        atoms = open_atoms(value)
        pairs = ((atom, bound) for atom in atoms for bound in self.bounds if atom in bound.atoms)
        for atom, bound in pairs:
            ratio = coefficients(value, atom)[1] / coefficients(bound, atom)[1]
            if self.context.holds(ratio, POSITIVE) and self.follows(value - bound * ratio, steps - 1):
                return True
        return False

    def under_log(self, value: Value) -> int | None:
        """A symbol that is known to be positive at one argument loses that when the argument is rewritten."""
        if sign := self(value) or next((sign for sign in (1, -1) if self.follows(value * sign, 2)), None):
            return sign
        atom = value.atom
        if atom is None or atom.op != "symbol":
            return None
        alike = (fact for fact in self.context.facts if fact.atom is not None and fact.atom.detail == atom.detail)
        return 1 if any(self.context.holds(fact, POSITIVE) for fact in alike) else None

    def strict(self, value: Value) -> int | None:
        """The sign of a value that can be divided by."""
        return self.under_log(value) if self.context.holds(value, NONZERO) else None
