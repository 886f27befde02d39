"""What the search knows of sequences, and their sums, products and maxima. `plugins` says what each list is for."""

from rvc_verify.prover.richer.plugins import Definer, Enricher, Rewriter
from rvc_verify.prover.richer.state import AboutSums
from rvc_verify.prover.richer.sums import (
    alignment,
    calls,
    choices,
    extrema,
    induction,
    signs,
    summing,
    tangents,
    termwise,
)
from rvc_verify.prover.state import Strategy

REWRITES: list[Rewriter] = [alignment.trivial]
FACTS: list[Enricher] = [alignment.align, calls.facts, extrema.facts, signs.facts]
STRATEGIES: list[tuple[int, Strategy]] = [
    (-1, signs.by_both_signs),
    (0, signs.by_cases),
    (0, induction.likely_moves),
    (0, summing.by_multiplying_out),
    (0, AboutSums(termwise.by_terms, follows_guess=True)),
    (0, AboutSums(termwise.by_hypothesis, follows_guess=True)),
    (0, AboutSums(summing.by_exchange)),
    (1, summing.by_average),
    (1, AboutSums(tangents.by_tangent)),
    (1, signs.by_weights),
    (1, signs.by_one_term),
    (1, AboutSums(tangents.by_log_tangent)),
    (1, AboutSums(tangents.by_solving)),
    (1, AboutSums(termwise.by_common_range)),
    (1, AboutSums(summing.by_extremes)),
    (1, AboutSums(summing.by_summing)),
    (1, AboutSums(induction.moves)),
    (1, choices.by_denial),
    (1, choices.by_choice),
]
DEFINEDNESS: list[Definer] = []
