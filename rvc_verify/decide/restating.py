"""Whether a condition is only the claim again. Assuming it would be no repair."""

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.kernel.values import Value
from rvc_verify.language import Comparison


def difference(link: Comparison) -> Value | None:
    try:
        return evaluate(link.left, {}) - evaluate(link.right, {})
    except Rejected:
        return None


def restates(given: Comparison, link: Comparison) -> bool:
    """Whether the one is the other, or its strict form, with terms moved across or scaled."""
    a, b = difference(given), difference(link)
    if a is None or b is None or b.rational is not None or (ratio := (a / b).rational) is None or ratio == 0:
        return False
    return {sign if ratio > 0 else -sign for sign in RELATIONS[given.op]} <= RELATIONS[link.op]
