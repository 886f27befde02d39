"""The main run's experiment, on its thread beside the claims."""

from threading import Event

import pytest

from rvc_verify.bundled import experiment
from rvc_verify.bundled.report import experiment_beside

PATIENCE = 120


def test_the_experiment_runs_during_the_work(monkeypatch):
    begun, worked = Event(), Event()

    def run(progress):
        begun.set()
        return worked.wait(PATIENCE) and "its data"

    monkeypatch.setattr(experiment, "run_experiment", run)
    assert experiment_beside(lambda: begun.wait(PATIENCE) and worked.set()) == "its data"


def test_interrupted_work_does_not_wait_for_the_experiment(monkeypatch):
    finished = Event()

    def run(progress):
        for _ in range(100 * PATIENCE):
            progress("another sample size")
            finished.wait(0.01)
        finished.set()

    def work():
        raise KeyboardInterrupt

    monkeypatch.setattr(experiment, "run_experiment", run)
    with pytest.raises(KeyboardInterrupt):
        experiment_beside(work)
    assert not finished.is_set()
