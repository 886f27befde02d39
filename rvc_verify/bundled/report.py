"""What the run on the bundled sources has that a run on a user's paper has not.

Every run of `verify` imports this, so the engines and matplotlib are imported only where they are used.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import TYPE_CHECKING, Any

from rvc_verify.report.schema import Report

if TYPE_CHECKING:
    from rvc_verify.claims.runner import Runner
    from rvc_verify.erm.experiment import Experiment
    from rvc_verify.report.html.page import Supplement

TITLE = "Rademacher and VC bounds"


def experiment_beside(work: Callable[[], None]) -> "Experiment":
    """Runs the experiment on a thread of its own during the work, where it takes up what the searches leave idle."""
    from rvc_verify.bundled.experiment import run_experiment

    abandoned = Event()

    def go_on(_: str) -> None:
        if abandoned.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1) as thread:
        try:
            experiment = thread.submit(run_experiment, progress=go_on)
            work()
            return experiment.result()
        finally:
            abandoned.set()


def add_figures_and_experiment(report: Report, runner: "Runner", experiment: "Experiment") -> None:
    from rvc_verify.bundled.figures import figures

    report["figures"], report["experiment"] = figures(runner), experiment


def supplement(report: Report) -> "Supplement | None":
    if not report["figures"] and not report["experiment"]:
        return None
    from rvc_verify.bundled import pages

    return pages.supplement(report)


def observations(experiment: Mapping[str, Any] | None) -> list[str]:
    """A block for the terminal, if the report has an experiment."""
    if not experiment:
        return []
    lines = [f"  {seen['outcome']:<18}{seen['statement']}" for seen in experiment["observations"]]
    return ["\n".join(["The experiment (observations, not verdicts)", *lines])]
