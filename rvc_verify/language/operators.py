"""The one table of operators: how each is written, which sorts it takes and gives, and what defines it."""

from dataclasses import dataclass
from enum import Enum, StrEnum


class Kind(StrEnum):
    """What a term denotes."""

    NUMBER = "number"
    VECTOR = "vector"
    CLASS = "class"
    EVENT = "event"


class Form(Enum):
    INFIX = "a + b"
    PREFIX = "-a"
    CONSTANT = "pi"
    CALL = "log(a)"
    BRACKETS = "E[a]"
    BINDER = "Sum(a, (i, first, last))"
    LITERAL = "(a, b)"


# Operators that are written as words get names that no user can declare.
NEGATE, AND, OR, NOT, INFINITY, COORDINATES = "-x", "∧", "∨", "¬", "∞", "(,)"
EXPECTATION, CONDITIONAL, VARIANCE, PROBABILITY = "E[·]", "E[·|·]", "Var[·]", "P[·]"
EXPECTATIONS = (EXPECTATION, CONDITIONAL, VARIANCE, PROBABILITY)
RELATIONS = ("<", "<=", ">", ">=", "==", "!=")
CHANCE = ("coin", "draw")  # the built-in random variables: fair signs, and uniform numbers between 0 and 1
UP_TO_CONSTANT = {"<~": "<=", ">~": ">="}

Signature = tuple[tuple[Kind, ...], Kind]
NUMBER, VECTOR, CLASS, EVENT = Kind


@dataclass(frozen=True)
class Operator:
    name: str
    form: Form
    signatures: tuple[Signature, ...]  # of a binder: the sort of its body, and its own
    spelling: str = ""  # if it is not the name
    variadic: bool = False  # the last argument may be repeated
    reserved: bool = False  # else the name is also free for a variable, and a file's own symbol hides it
    scalar: bool = True  # whether a statement about plain numbers and classes may hold it
    definition: str = ""  # in terms of x and other operators; every evaluator then knows it

    @property
    def written(self) -> str:
        return self.spelling or self.name

    @property
    def arity(self) -> int | None:
        """None stands for two or more."""
        return None if self.variadic else len(self.signatures[0][0])

    def takes(self, count: int) -> bool:
        least = len(self.signatures[0][0])
        return count >= least if self.variadic else count == least


def gives(result: Kind, *arguments: Kind) -> tuple[Signature]:
    return ((arguments, result),)


UNARY, BINARY = gives(NUMBER, NUMBER), gives(NUMBER, NUMBER, NUMBER)
LINEAR = UNARY + gives(VECTOR, VECTOR)
ADDITIVE = BINARY + gives(VECTOR, VECTOR, VECTOR)
SCALING = BINARY + gives(VECTOR, VECTOR, NUMBER)
ORDER = gives(EVENT, NUMBER, NUMBER)
GIVEN = tuple(((kind, given), kind) for kind in (NUMBER, VECTOR) for given in (NUMBER, VECTOR))

TABLE = (
    *(Operator(name, Form.INFIX, ADDITIVE) for name in "+-"),
    Operator("*", Form.INFIX, SCALING + gives(VECTOR, NUMBER, VECTOR)),
    Operator("/", Form.INFIX, SCALING),
    Operator("**", Form.INFIX, BINARY),
    Operator(NEGATE, Form.PREFIX, LINEAR, "-"),
    *(Operator(name, Form.CONSTANT, gives(NUMBER), reserved=True) for name in ("pi", "e")),
    # Functions of numbers.
    *(
        Operator(name, Form.CALL, UNARY, reserved=True)
        for name in ("sqrt", "exp", "log", "log2", "abs", "floor", "ceil", "factorial")
    ),
    Operator("binomial", Form.CALL, BINARY, reserved=True),
    *(Operator(name, Form.CALL, BINARY, variadic=True, reserved=True) for name in ("min", "max")),
    Operator("sinh", Form.CALL, UNARY, definition="(exp(x) - exp(-x))/2"),
    Operator("cosh", Form.CALL, UNARY, definition="(exp(x) + exp(-x))/2"),
    Operator("tanh", Form.CALL, UNARY, definition="(exp(2*x) - 1)/(exp(2*x) + 1)"),
    # Classes.
    *(
        Operator(name, Form.CALL, gives(NUMBER, CLASS), reserved=True)
        for name in ("dim", "size", "vcdim", "rademacher")
    ),
    *(Operator(name, Form.CALL, gives(NUMBER, CLASS, NUMBER), reserved=True) for name in ("cover", "tail")),
    Operator("pattern", Form.CALL, gives(NUMBER, CLASS, NUMBER, NUMBER), scalar=False),
    *(Operator(name, Form.CALL, gives(CLASS, CLASS), scalar=False) for name in ("shortened", "twins")),
    Operator("singleton", Form.CALL, gives(CLASS, NUMBER), scalar=False),
    # Finite sequences as numbers, so that a function can take a whole sequence.
    *(Operator(name, Form.CALL, BINARY, scalar=False) for name in ("pack", "unpack")),
    # Binders.
    Operator("Sum", Form.BINDER, LINEAR, reserved=True),
    *(Operator(name, Form.BINDER, UNARY, scalar=False) for name in ("Prod", "Max", "Min", "Integral")),
    Operator(INFINITY, Form.CONSTANT, gives(NUMBER), "oo", scalar=False),
    # Vectors. Only a witness writes one in coordinates.
    Operator("dot", Form.CALL, gives(NUMBER, VECTOR, VECTOR), scalar=False),
    Operator("norm", Form.CALL, gives(NUMBER, VECTOR), scalar=False),
    Operator(COORDINATES, Form.LITERAL, gives(VECTOR, NUMBER), variadic=True, scalar=False),
    # Events.
    *(Operator(name, Form.INFIX, ORDER, scalar=False) for name in ("<", "<=", ">", ">=")),
    *(Operator(name, Form.INFIX, ORDER + gives(EVENT, VECTOR, VECTOR), scalar=False) for name in ("==", "!=")),
    Operator(AND, Form.INFIX, gives(EVENT, EVENT, EVENT), "and", scalar=False),
    Operator(OR, Form.INFIX, gives(EVENT, EVENT, EVENT), "or", scalar=False),
    Operator(NOT, Form.PREFIX, gives(EVENT, EVENT), "not ", scalar=False),
    Operator("indicator", Form.CALL, gives(NUMBER, EVENT), scalar=False),
    # Probability.
    Operator(EXPECTATION, Form.BRACKETS, LINEAR, "E", scalar=False),
    Operator(CONDITIONAL, Form.BRACKETS, GIVEN, "E", variadic=True, scalar=False),
    Operator(VARIANCE, Form.BRACKETS, UNARY, "Var", scalar=False),
    Operator(PROBABILITY, Form.BRACKETS, gives(NUMBER, EVENT), "P", scalar=False),
    *(Operator(name, Form.CALL, UNARY, scalar=False) for name in CHANCE),
)
OPERATORS = {operator.name: operator for operator in TABLE}

# Views of the table: from the name to the number of arguments.
CALLS = {operator.name: operator.arity for operator in TABLE if operator.form is Form.CALL and operator.scalar}
QUANTITIES = {name: arity for name, arity in CALLS.items() if CLASS in OPERATORS[name].signatures[0][0]}
FUNCTIONS = {name: arity for name, arity in CALLS.items() if name not in QUANTITIES}
CONSTANTS = tuple(operator.name for operator in TABLE if operator.form is Form.CONSTANT and operator.reserved)
BINDERS = tuple(operator.name for operator in TABLE if operator.form is Form.BINDER)
