"""An assessment in words, shared by the terminal and the page."""

from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from itertools import groupby

from rvc_verify.bounds.inputs import MAX_DIGITS, MAX_N
from rvc_verify.bounds.methods import GHOSTS_PER_ROW, Bound
from rvc_verify.bounds.result import Assessment
from rvc_verify.bounds.rounding import text_above
from rvc_verify.language import Comparison, chain_text
from rvc_verify.report.words import counted

SINGLE_METHOD = "The method is the exact binomial limit of Clopper and Pearson (1934)."
UNDER = (
    "Proofs here take as given the definitions that say what the errors and penalties are. "
    "The report of rvc-verify shows them."
)


def single(result: Assessment) -> bool:
    """With one fixed model nothing was selected, so the bounds that pay for a selection have nothing to add."""
    return result.setting.classifiers.size == 1


def decimal(value: Fraction) -> str:
    """Exact for a number that was typed, and otherwise rounded down."""
    digits = 2 * MAX_DIGITS if 10 ** (2 * MAX_DIGITS) % value.denominator == 0 else 6
    return f"{Context(prec=digits, rounding=ROUND_FLOOR).divide(value.numerator, value.denominator):g}"


def headline(result: Assessment) -> str:
    value, confidence = result.exact_guarantee, decimal(1 - result.delta)
    confidence = confidence if len(confidence) <= 12 else f"1 - {decimal(result.delta)}"
    line = f"true error <= {text_above(value)} with confidence {confidence}"
    return line + (" (vacuous: too few rows for this class, or too many errors)" if value >= 1 else "")


def meaning(result: Assessment) -> str:
    """The guarantee in plain words."""
    if result.exact_guarantee >= 1:
        return "These rows allow no promise: for all that the bound shows, the classifier may err on every new case."
    promise = f"gets at most {text_above(100 * result.exact_guarantee)}% of new cases wrong, in the long run"
    risk = f"The chance of drawing a sample for which this promise is false is at most {decimal(100 * result.delta)}%."
    if result.target:
        errors = f"at most {result.errors:,}" if result.errors else "none"
        return f"A classifier of this class that errs on {errors} of {counted(result.n, 'row')} {promise}. {risk}"
    rows = f"{result.errors:,} of {counted(result.n, 'row')}"
    if result.cautions:
        return f"The classifier errs on {rows}. Only if the caution does not apply, it {promise}. {risk}"
    return f"The classifier, which errs on {rows}, {promise}. {risk}"


def facts(result: Assessment) -> list[tuple[str, str]]:
    setting = result.setting
    found = [("Sample", counted(result.n, "row")), ("Class", setting.classifiers.description)]
    if result.target:
        found[0] = "Least n", f"{result.n:,}, for a penalty of at most {decimal(result.target.penalty)}"
    if (k := result.selected_splits) is not None:
        found.append(("Selection", f"k = {k} was selected, so every bound uses delta/{(k + 1) * (k + 2):,}"))
    if result.classifier:
        found.append(("Classifier", result.classifier.rule))
    errors = f"{result.errors:,} ({result.errors / result.n:.2%})"
    if not result.classifier and not result.errors:
        errors = f"0 assumed; give {'--error-rate' if result.target else '--errors'} if the classifier makes some"
    found.append(("Errors", errors))
    if setting.draws and not single(result):
        mean, draws = text_above(setting.draws.mean), counted(setting.draws.count, "draw")
        found.append(("R_n", f"{mean}, the mean of {draws} by exact ERM"))
    return found


def comparison(result: Assessment) -> tuple[list[str], list[list[str]]]:
    """The headings and rows of the table of methods."""
    sources = citations(result)
    headings = ["Method", "Bound", *(["Least n"] if result.target else []), "Standing", "Conditions"]
    rows = []
    for row in result.rows:
        marks = _ranges([i for i, cite in enumerate(sources, 1) if cite in _cites(row)])
        proved = "proved here" + " under definitions" * bool(row.theorem.under)
        standings = {"cited": f"cited {marks}", "derived": f"derived from {marks}", "proved here": proved}
        if row.exact is None:
            value, conditions = row.status, row.reason
        else:
            value, conditions = text_above(row.exact) + " vacuous" * (row.exact >= 1), _chains(row.theorem.conditions)
        sizes = []
        if result.target:
            size = result.target.least_n.get(row.method.name, 0)
            sizes = [f"over {MAX_N:.0e}" if size is None else f"{size:,}" if size else ""]
        title = row.method.title + " *" * (row.method == result.method)
        rows.append([title, value, *sizes, standings[row.theorem.standing], conditions])
    return headings, rows


def legend(result: Assessment) -> str:
    derived = "Where a bound is derived, the step from the cited results is checked here, and they are taken on trust. "
    is_any_derived = any(row.theorem.standing == "derived" for row in result.rows)
    return (
        f"* The guarantee: its method is fixed before the data is seen. The other rows are for comparison: each holds "
        f"alone, but the least of them need not hold at this confidence. All are rounded up. In the conditions, "
        f"d = {result.setting.classifiers.vc:,}, m = {GHOSTS_PER_ROW}n, M counts the models, T the draws of R_n, "
        f"and tau bounds the growth function. {derived if is_any_derived else ''}"
        f"Theorems are numbered as in Relating the Rademacher and VC Bounds."
    )


def citations(result: Assessment) -> list[str]:
    return list(dict.fromkeys(cite for row in result.rows for cite in _cites(row)))


def definitions(result: Assessment) -> str:
    """What a reader must know of them, if any proof uses one."""
    return UNDER if any(row.theorem.under for row in result.rows) else ""


def _cites(row: Bound) -> list[str]:
    return list(row.theorem.citations.values())


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return "[" + ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs) + "]"


def _chains(links: tuple[Comparison, ...]) -> str:
    chains: list[list[Comparison]] = []
    for link in links:
        if chains and chains[-1][-1].right == link.left and link.op[0] == chains[-1][-1].op[0] == "<":
            chains[-1].append(link)
        else:
            chains.append([link])
    return ", ".join(chain_text(tuple(chain)) for chain in chains)
