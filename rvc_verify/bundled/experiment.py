"""The Section 5 experiment, with the penalties of Theorems 1 and 2 as proofs/ defines them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from rvc_verify.bounds.formulas import floats
from rvc_verify.claims.gathering import EVALUATING
from rvc_verify.erm.experiment import Experiment, experiment
from rvc_verify.erm.trials import Penalties, Settings

__all__ = ["PENALTIES", "Settings", "run_experiment"]


def penalty(name: str, **arguments: ArrayLike) -> np.ndarray:
    with EVALUATING:  # the main run gathers evidence on other threads meanwhile
        return floats(name, **arguments)


PENALTIES = Penalties(
    vc=lambda n, d, delta: penalty("penalty1", n=n, d=d, delta=delta),
    # Theorem 2's penalty is R_n plus a term without it, so one evaluation serves millions of draws.
    rademacher=lambda n, R, delta: R + penalty("penalty2", n=n, R=0, delta=delta),
)


def run_experiment(
    settings: Settings | None = None, *, threads: int | None = None, progress: Callable[[str], None] | None = None
) -> Experiment:
    """The whole experiment as JSON data, which depends on the settings alone. See docs/experiment.md."""
    return experiment(settings or Settings(), PENALTIES, threads=threads, progress=progress)
