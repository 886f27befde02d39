"""The trusted kernel. It alone grants a verdict, from exact rationals and Arb, and it never searches.

Read it in this order:
the normal form: values, vectors, binders, functions, substitution, balls, classes;
context, and then rules/: scalars, totals, dependence, probability, quantifiers, statements;
witness/: laws, models; and certificates: shape, reader, certificate.
"""

from rvc_verify.kernel.certificate import PROOFS, Judgement, replay
from rvc_verify.kernel.shape import Malformed
from rvc_verify.kernel.values import Rejected

__all__ = ["PROOFS", "Judgement", "Malformed", "Rejected", "replay"]
