"""What the search knows of random variables. `plugins` says what each list is for.

From the bottom up: moments, places, ranges and independence look at values; domination, binders and finite show
expectations finite; averages, identities and linearity expand them; facts, pointwise and the package `bounds`
compare them.
"""

from rvc_verify.prover.richer.plugins import Definer, Enricher, Rewriter
from rvc_verify.prover.richer.probability import facts, finite, independence, indicators, linearity, pointwise
from rvc_verify.prover.richer.probability.bounds import convexity, estimates, events, exponential, maxima, tails
from rvc_verify.prover.state import Strategy

REWRITES: list[Rewriter] = [indicators.settled, events.named_length]
FACTS: list[Enricher] = [facts.enrich]
STRATEGIES: list[tuple[int, Strategy]] = [
    (0, indicators.in_goal),
    (0, indicators.in_hypotheses),
    (0, indicators.assumed_events),
    (0, indicators.single_term),
    (0, pointwise.gathering),
    (0, pointwise.by_sign),
    (1, events.regimes),
    (1, tails.strategy(tails.hoeffding)),
    (1, tails.strategy(tails.subgaussian)),
    (1, tails.strategy(tails.over_range)),
    (1, tails.strategy(tails.by_moments)),
    (1, events.unions),
    (1, tails.strategy(tails.chernoff)),
    (1, tails.strategy(tails.bernstein)),
    (1, tails.strategy(tails.all_below)),
    (1, maxima.subgaussian),
    (1, estimates.strategy(exponential.generating)),
    (1, estimates.strategy(exponential.centres)),
    (1, estimates.strategy(estimates.variances)),
    (1, convexity.roots),
    (0, pointwise.moves),
    (0, linearity.expand),
    (1, pointwise.through_hypotheses),
    (1, estimates.strategy(estimates.by_facts)),
    (1, pointwise.conditioning),
    (1, estimates.strategy(estimates.jensen)),
    (1, estimates.strategy(convexity.partial_jensen)),
    (1, convexity.holder),
    (1, estimates.cauchy_schwarz),
    (1, convexity.tangent_plane),
    (1, estimates.strategy(maxima.of_maximum)),
    (1, estimates.term_by_term),
    (1, estimates.strategy(events.with_likely_event)),
    (1, tails.by_layers),
    (2, estimates.strategy(estimates.chords)),
    (2, estimates.strategy(estimates.jensen, of_hypotheses=True)),
]
DEFINEDNESS: list[Definer] = [finite.define]
PREMISES = [independence.premise]
