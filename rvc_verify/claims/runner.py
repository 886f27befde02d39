"""Checks claims in the order of their dependencies, and says what each calls for."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from itertools import count
from queue import SimpleQueue

from rvc_verify.claims.audit.objections import Objection
from rvc_verify.claims.audit.repairs import shortcoming
from rvc_verify.claims.dependencies import Task, plan
from rvc_verify.claims.earlier import Earlier
from rvc_verify.claims.examination import FALSE, Contradiction, Examiner, Outcome
from rvc_verify.claims.model import Collection
from rvc_verify.verdict import Verdict
from rvc_verify.workers.pool import stop_all

__all__ = ["FALSE", "TIMEOUT", "Contradiction", "Outcome", "Runner", "exit_status"]

THREADS = 5  # while two search, the others gather the next claims' evidence
TIMEOUT = 30.0  # seconds for one claim. The search counts its steps, so this only stops what has run away
Attempts = Generator[Task, Outcome, Outcome]  # yields what to try, is sent how it went, and returns what counts


class Agenda:
    """Hands out each task once the claims that it needs have their outcomes; first those that begin a long chain."""

    def __init__(self, runner: "Runner") -> None:
        self.runner = runner
        self.entered: set[str] = set()
        self.ready: list[tuple[int, int, Task]] = []  # a heap
        self.arrivals = count()
        self.missing: dict[str, int] = {}
        self.waiting: dict[str, list[Task]] = {}

    def add(self, task: Task) -> None:
        """Enter a task, and all that it needs."""
        self.entered.add(task.name)
        pending = [task]
        for task in pending:  # grows on the way
            needs = [name for name in task.needs if name not in self.runner.outcomes]
            self.missing[task.name] = len(needs)
            self.offer(task)
            for name in needs:
                self.waiting.setdefault(name, []).append(task)
                pending += [self.runner.tasks[name]] if name not in self.entered else []
                self.entered.add(name)

    def done(self, name: str) -> None:
        for task in self.waiting.pop(name, []):
            self.missing[task.name] -= 1
            self.offer(task)

    def offer(self, task: Task) -> None:
        if not self.missing[task.name]:
            heappush(self.ready, (-self.runner.heights[task.name], next(self.arrivals), task))

    def take(self) -> Task:
        return heappop(self.ready)[-1]


class Runner:
    def __init__(self, collection: Collection, *, timeout: float = TIMEOUT, digits: int = 15) -> None:
        self.collection, self.tasks = collection, plan(collection)
        self.outcomes: dict[str, Outcome] = {}
        self.examiner = Examiner(self.tasks, self.outcomes, timeout, digits)
        self.repairers: dict[str, list[str]] = {}
        for claim in collection.claims.values():
            for repaired in claim.repairs:
                self.repairers.setdefault(repaired, []).append(claim.id)
        self.shortcomings: dict[tuple[str, str], str] = {}

    @cached_property
    def heights(self) -> dict[str, int]:
        """The longest chain of claims that waits for each. One that is begun late would end with a core idle."""
        heights = dict.fromkeys(self.tasks, 0)
        order = TopologicalSorter({name: task.needs for name, task in self.tasks.items()}).static_order()
        for name in reversed(list(order)):
            for need in self.tasks[name].needs:
                heights[need] = max(heights[need], heights[name] + 1)
        return heights

    @cached_property
    def earlier(self) -> Earlier:
        return Earlier(self.tasks)

    def run(self, names: Iterable[str], progress: Callable[[int, int, str], None] | None = None) -> None:
        """Check these claims, their repairs and all that they use, but for what has been checked already."""
        agenda, done = Agenda(self), 0
        for name in (name for wanted in names for name in (wanted, *self.repairers.get(wanted, []))):
            if name not in self.outcomes and name not in agenda.entered:
                agenda.add(self.tasks[name])
        plans: dict[str, Attempts] = {}
        finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
        running: dict[Future[Outcome], Task] = {}
        threads = ThreadPoolExecutor(THREADS)
        self.examiner.stopped.clear()
        try:
            while agenda.ready or running:
                while agenda.ready and len(running) < THREADS:
                    if (task := agenda.take()).name not in plans:
                        plans[task.name] = self.attempts(task)
                        task = next(plans[task.name])
                    running[future := threads.submit(self.examiner.check, task)] = task
                    future.add_done_callback(finished.put)
                future = finished.get()
                name, outcome = running.pop(future).name, future.result()
                try:
                    agenda.add(plans[name].send(outcome))
                    continue
                except StopIteration as last:
                    self.outcomes[name], done = last.value, done + 1
                agenda.done(name)
                if progress:
                    progress(done, len(agenda.entered), name)
        except BaseException:
            self.examiner.stopped.set()
            stop_all()  # else the exit would wait for the searches under way
            raise
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def aided(self, task: Task) -> Task | None:
        """The task with hints for the earlier claims that it may need."""
        hints = (
            [hint for hint in self.earlier.hints(task) if hint not in task.hints]
            if not (task.claim.cite or task.claim.defines)
            else []
        )
        return replace(task, hints=(*hints, *task.hints)) if hints else None

    def attempts(self, task: Task) -> Attempts:
        """The claim as it stands, and with earlier claims; briefly first, if its author gave no hints.

        A proof that rests on citations is taken only once the whole search for one without has failed.
        """
        spare = None
        if not task.hints and not task.claim.statement.classes and (aided := self.aided(task)):
            if not (outcome := (yield replace(task, brief=True))).is_open:
                return outcome
            spare = yield replace(aided, brief=True)
            if spare.result.verdict is Verdict.PROVED:
                return replace(spare, unusable=[])
        outcome = yield task
        if outcome.is_open and (aided := self.aided(task)):
            spare = spare if spare and not spare.is_open else (yield aided)
            return outcome if spare.is_open else replace(spare, unusable=outcome.unusable)
        return outcome

    def offered_repairs(self, name: str) -> dict[str, str]:
        """The claims that stand and say that they repair this one, each with why it does not, if it does not."""
        offered = {}
        for repair in self.repairers.get(name, []):
            if repair in self.outcomes and self.outcomes[repair].result.verdict.stands:
                if (name, repair) not in self.shortcomings:
                    self.shortcomings[name, repair] = shortcoming(self.tasks[name].claim, self.tasks[repair].claim)
                offered[repair] = self.shortcomings[name, repair]
        return offered

    def repaired_by(self, name: str) -> list[str]:
        return [repair for repair, fault in self.offered_repairs(name).items() if not fault]

    def objections(self, name: str) -> list[Objection]:
        found = list(self.outcomes[name].audit.objections)
        for repair, fault in self.offered_repairs(name).items() if self.outcomes[name].result.verdict in FALSE else ():
            if fault:
                words = f"{repair} is no repair of {name}: {fault}."
                found.append(Objection("repair", words, [repair], fails=not self.repaired_by(name)))
        return found

    def status(self, name: str) -> int:
        """The exit status that one claim calls for."""
        outcome = self.outcomes[name]
        if outcome.indicts or outcome.audit.failures:  # a repair of this claim does not mend the citation
            return 1
        if outcome.result.verdict in FALSE and self.repaired_by(name):
            return 0
        return 3 if outcome.contradicted else outcome.result.verdict.exit_status


def exit_status(statuses: Iterable[int]) -> int:
    """Something false outranks something unknown."""
    return min(filter(None, statuses), default=0)
