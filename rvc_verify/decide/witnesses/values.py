"""The two sides of a link at a witness, as decimals."""

from flint import ctx

from rvc_verify.decide import totals
from rvc_verify.decide.certify import Json
from rvc_verify.decide.result import Sides
from rvc_verify.kernel import Judgement, balls, vectors
from rvc_verify.kernel.certificate import Library
from rvc_verify.kernel.evaluation import trust
from rvc_verify.kernel.functions import RELATIONS, gap
from rvc_verify.kernel.spelling import spelt
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, ZERO, Value, variable
from rvc_verify.kernel.witness.models import Model
from rvc_verify.language import Statement, text

MAX_FORMULA = 40  # characters


def decimal(value: Value, digits: int) -> str:
    if value.rational is not None and value.rational.q == 1 and value.rational.height_bits() < 3 * digits:
        return str(value.rational)
    shown = "too large or too near 0 to evaluate"
    for precision in balls.PRECISIONS:
        with ctx.workprec(precision + 4 * digits):
            try:
                ball = balls.enclose(value, {})
            except balls.NoEnclosure:
                continue
            if ball.rel_accuracy_bits() > 3.4 * digits + 4:
                mantissa, _, exponent = str(ball.str(digits, radius=False)).partition("e")
                return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + (
                    f"e{exponent}" if exponent else ""
                )
            shown = "0" if ball.rad() < 2.0**-1000 else shown
    return shown


def shown(value: Value, dimension: int | None, digits: int) -> str:
    """A vector is given in coordinates, and what depends on an unnamed constant as a formula, if that is short."""
    if dimension is not None:
        axes = (vectors.with_coordinates([*[ZERO] * k, ONE]) for k in range(dimension))
        return f"({', '.join(shown(vectors.dot(value, axis), None, digits) for axis in axes)})"
    if value.closed:
        return totals.approximately(value, digits) or decimal(value, digits)
    if len(formula := spelt(value)) <= MAX_FORMULA or not (constants := sorted(value.names)):
        return formula
    for name in constants:
        value = replace(value, variable(name).atoms[0], ONE)
    return f"{decimal(value, digits)} (at {' = '.join(constants)} = 1)"


def model_in(statement: Statement, found: Json) -> Model:
    library = Library(dict(statement.symbols), infinity=True)
    library.add(found.get("lemmas") or [])
    context = library.point_reader().proof(found["point_steps"])(Model.opening(statement, library.symbols))
    return Model.read(statement, found["point"], found.get("laws") or [], context)


def sides(statement: Statement, found: Json, judgement: Judgement, digits: int) -> Sides:
    """Random sides are taken on an outcome where the link fails."""
    link = statement.show[found["link"]]
    if judgement.reason:
        return {"link": text(link), "undefined": judgement.reason}
    model = model_in(statement, found)
    special = model.specialised(link)
    outcomes = list(
        model.laws.outcomes([model.value(side, model.point, trust) for side in (special.left, special.right)])
    )
    failing = (pair for pair in outcomes if balls.sign(gap(*pair)) not in (None, *RELATIONS[link.op]))
    left, right = next(failing, outcomes[0])
    dimension = model.dimension if left.vector or right.vector else None
    result: Sides = {
        "link": text(link),
        "left": shown(left, dimension, digits),
        "right": shown(right, dimension, digits),
    }
    if result["left"] == result["right"]:
        result["difference"] = shown(left - right, dimension, digits)
    return result
