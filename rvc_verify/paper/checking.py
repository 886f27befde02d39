"""Checks documents: reads them, has the workers examine each step that is not in the cache, and gathers the results."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

from rvc_verify.latex.formulas.nodes import latex_of
from rvc_verify.latex.source.document import read_document
from rvc_verify.paper import cache
from rvc_verify.paper.problems import Problem, problems_of
from rvc_verify.paper.steps import Checked, Finding, Hypothesis, Origin, Status, Step
from rvc_verify.workers import pool

MAX_WORKERS = 4
SECONDS = 60  # for one step. Its work is counted, so only a runaway calculation meets this
CRASHED = "A fault in rvc_verify stopped this step"
Progress = Callable[[int, int], None]


def examined(problem: Problem, known: Finding | None) -> tuple[Finding, bool]:
    """The finding, and whether it may be kept for the next run."""
    try:
        if known and (
            known.status not in (Status.HOLDS, Status.SUSPECT)
            or pool.call("rvc_verify.paper.cache:is_borne_out", known, timeout=SECONDS)
        ):
            return known, True
        return pool.call("rvc_verify.paper.examining:examine", problem, timeout=SECONDS), True
    except pool.Stopped as error:
        return Finding(Status.OPEN, pool.sentence(error)), not isinstance(error, pool.Died)
    except pool.Crashed as error:
        return Finding(Status.OPEN, f"{CRASHED}: {str(error).strip().splitlines()[-1]}"), False


def fill(step: Step, problem: Problem, found: Finding) -> None:
    facts = problem.facts
    step.status, step.reason, step.claim = found.status, found.reason, found.claim
    step.declared, step.legend, step.counterexample, step.mend = (
        found.declared,
        found.legend,
        found.counterexample,
        found.mend,
    )
    step.hypotheses = [
        Hypothesis(text, Origin(place) if isinstance(place, str) else facts[place].origin)
        for text, place in found.assume
    ]
    step.reading = found.reading or latex_of(problem.options[0].node)
    step.set_aside = [facts[place].origin for place in found.set_aside]


def drop_echoes(steps: Sequence[tuple[Step, Problem | None]]) -> None:
    """A wrong term breaks the steps on both its sides. One alarm is enough."""
    for (before, first), (step, second) in reversed(list(pairwise(steps))):
        if (
            first
            and second
            and second.neighbours[0] == first.options[0].node
            and before.status is step.status is Status.SUSPECT
        ):
            is_shared = before.mend is None or before.mend.words.endswith("on the right")
            if is_shared and (step.mend is None or step.mend.words.endswith("on the left")):
                step.status, step.reason = (
                    Status.OPEN,
                    f"It fails with the step at line {before.line}, whose right side it starts from.",
                )
                step.mend, step.counterexample = None, None


def withhold(steps: Sequence[Step]) -> None:
    """A proof from a display that is itself suspect shows nothing."""
    doubtful = {(step.file, step.line) for step in steps if step.status is Status.SUSPECT}
    for step in steps:
        places = (h.origin for h in step.hypotheses if (h.origin.file, h.origin.line) in doubtful)
        if step.status is Status.HOLDS and (origin := next(places, None)):
            step.status, step.reason = (
                Status.OPEN,
                f"It follows from line {origin.line} of {origin.file}, but that is suspect.",
            )


def check(
    paths: Sequence[Path], cache_file: Path | None = None, progress: Progress = lambda done, total: None
) -> Checked:
    documents = [read_document(path) for path in dict.fromkeys(paths)]
    known = cache.load(cache_file) if cache_file else {}
    steps: list[tuple[Step, Problem | None]] = []
    jobs: dict[str, Future[tuple[Finding, bool]]] = {}
    keys, seen = [], set[tuple[str, int, str]]()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_WORKERS)) as threads:
        try:
            for document in documents:
                # A file that several of the documents input is reported once.
                own = set()
                for step, problem in problems_of(document):
                    own.add(place := (step.file, step.line, step.latex))
                    if place not in seen:
                        steps.append((step, problem))
                        keys.append(key := problem.key if problem else "")
                        if problem and key not in jobs:
                            jobs[key] = threads.submit(examined, problem, known.get(key))
                seen |= own
            for done, ((step, problem), key) in enumerate(zip(steps, keys, strict=True), 1):
                if problem:
                    fill(step, problem, jobs[key].result()[0])
                progress(done, len(steps))
        except BaseException:
            threads.shutdown(wait=False, cancel_futures=True)
            pool.stop_all()
            raise
    withhold([step for step, _ in steps])
    drop_echoes(steps)
    kept = {key: job.result()[0] for key, job in jobs.items() if job.result()[1]}
    warnings = list(dict.fromkeys(warning for document in documents for warning in document.warnings))
    warnings += [f"{step.file}:{step.line}: {step.reason}" for step, _ in steps if step.reason.startswith(CRASHED)]
    return Checked([document.name for document in documents], [step for step, _ in steps], warnings, cache.dumps(kept))
