"""Examines one step, in a worker: the examples choose the question, and the kernel answers it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from rvc_verify.decide.schedule import Attempt
from rvc_verify.errors import InputError
from rvc_verify.kernel import Rejected
from rvc_verify.language import Statement
from rvc_verify.latex.formulas.nodes import Node, latex_of, walk
from rvc_verify.latex.formulas.translation import Translation, is_event
from rvc_verify.paper.context.facts import Fact, both_ways
from rvc_verify.paper.problems import Option, Problem
from rvc_verify.paper.screen.instance import Instance
from rvc_verify.paper.screen.sampling import FAULTS
from rvc_verify.paper.screen.trials import Trial
from rvc_verify.paper.statements import Worded, worded
from rvc_verify.paper.steps import Counterexample, Finding, Mend, Status
from rvc_verify.paper.telling import told
from rvc_verify.paper.triage import Slip, find_slip, lonely, repeats_asymptotic_term
from rvc_verify.verdict import Verdict

PROOF_WORK = 300  # the prover's own count of its steps, for one statement
SECONDS = 20  # for one question; the count normally ends the search long before
WITNESS_DRAWS, WITNESS_TRIES = 60, 4
Certificate = dict[str, Any]

REPEATS = "It repeats its hypothesis, so it is as right as that is."
UNPROVED = "It passed every numerical test, but no proof was found."
NEEDS_MORE = "It does not follow from the formulas found around it; it may rest on something said in words."
NEEDS_SIGNS = "It passed every numerical test with positive values, but no formula says that they are positive."


def marked(node: Node) -> str | None:
    """What was not understood is shown in double brackets."""
    return f"⟦{latex_of(node)}⟧" if node.op == "opaque" and "@0" not in node.text else None


def finding(problem: Problem, status: Status, reason: str, words: Worded) -> Finding:
    facts = problem.facts
    assume = [(text, facts.index(fact) if fact in facts else fact.origin.kind) for text, fact in words.assume]
    return Finding(
        status, reason, words.claim, assume, words.declared, words.legend, reading=latex_of(words.node, spell=marked)
    )


def certificate_of(statement: Statement) -> Certificate | None:
    deadline = time.monotonic() + SECONDS
    try:
        result = Attempt(statement, deadline).prove(PROOF_WORK, deadline)
    except Exception:  # a fault in the search costs this wording only
        return None
    return result.certificate if result and result.verdict is Verdict.PROVED else None


def wordings(trial: Trial) -> Iterator[Worded]:
    """The plain reading first, if examples say that it is enough: it is much the quicker."""
    fewest = trial.reduced()
    if (
        not trial.events
        and fewest.with_facts([fact for fact in fewest.facts if fact.node.op != "for"], flat=True).passes_any_sign
    ):
        yield (plain := worded(trial.problem, trial.node, fewest.facts, rich=False))
        if (rich := worded(trial.problem, trial.node, fewest.facts, rich=True)).claim != plain.claim:
            yield rich
    else:
        yield worded(trial.problem, trial.node, fewest.facts, rich=True)
    # Examples may miss the rare values that a plain bound rules out.
    if bounds := [
        fact for fact in trial.sampler.facts if fact.bounded and fact.origin.file and fact not in fewest.facts
    ]:
        yield from [worded(trial.problem, trial.node, [*fewest.facts, *bounds], rich=False)] * (
            trial.node.op != "==" and not trial.events
        )


def proof(trial: Trial) -> tuple[Worded, Certificate] | None:
    for words in wordings(trial) if trial.passes_any_sign else ():
        with suppress(InputError, Rejected):  # a reading that the language refuses proves nothing
            if certificate := certificate_of(words.statement()):
                return words, certificate
    return None


def trials(problem: Problem, option: Option) -> tuple[Trial, Trial]:
    """With plain bounds only, since most steps that hold are algebra, and with all the facts."""
    bare = Trial(problem, option.node, [fact for fact in option.facts if fact.bounded])
    return bare, Trial(problem, option.node, option.facts) if len(bare.facts) < len(option.facts) else bare


def passing(bare: Trial, full: Trial) -> Trial | None:
    node = bare.node
    if bare.passes_any_sign:
        return bare
    if (node.op != "==" or not lonely(node, full.facts)) and full.passes:
        return full
    events = [part.args[0] for part in walk(node) if part.op in ("P", "indicator")]
    if events and all(is_event(event) and all(part.op not in ("==", "!=") for part in walk(event)) for event in events):
        with_events = Trial(bare.problem, node, bare.facts, events=True)
        return with_events if with_events.passes else None
    return bare if bare.passes else None


def examine(problem: Problem) -> Finding:
    usual = problem.options[0]
    as_read = worded(problem, usual.node, usual.facts, rich=True, conventions=False)
    if problem.is_definition:
        return finding(problem, Status.DEFINITION, "", as_read)
    reason, pairs = None, [trials(problem, option) for option in problem.options]
    for option, pair in zip(problem.options, pairs, strict=True):
        if (trial := passing(*pair)) is None:
            continue
        if original := next((fact for fact in trial.facts if fact.node in both_ways(option.node)), None):
            return finding(
                problem, Status.OPEN, REPEATS, worded(problem, option.node, [original], True, conventions=False)
            )
        if option.may_hold and not repeats_asymptotic_term(option.node) and (found := proof(trial)):
            result = finding(problem, Status.HOLDS, "", found[0])
            result.certificate = found[1]
            return result
        reason = reason or (UNPROVED if trial.passes_any_sign else NEEDS_SIGNS)
        if trial.passes_any_sign:
            break
    bare, full = pairs[0]
    if reason is None and (slip := find_slip(full, bare)) and (alarm := alarm_of(slip)):
        return alarm
    return finding(problem, Status.OPEN, reason or NEEDS_MORE, as_read)


def alarm_of(slip: Slip) -> Finding | None:
    trial, problem = slip.trial, slip.trial.problem
    met = [fact for fact in trial.sampler.facts if fact.origin.file]
    mended = Trial(problem, slip.edit.applied(trial.node), met) if slip.edit else None
    needed = mended.reduced().facts if mended and mended.passes_any_sign else met
    aside = trial.sampler.unmet
    if (witnessed := counterexample(trial, needed)) is None and mended:
        # The examples met every fact, but an equation that has no exact solution cannot be put to the kernel.
        aside = [*aside, *(fact for fact in met if fact.comparison.op == "==" and fact not in needed)]
        met = [fact for fact in met if fact not in aside]
        witnessed = counterexample(trial.with_facts(met), needed)
    if witnessed is None:
        return None
    words = worded(problem, trial.node, met, rich=True)
    result = finding(problem, Status.SUSPECT, f"It has a counterexample, and {slip.sign}.", words)
    result.counterexample, result.certificate = witnessed
    result.set_aside = [problem.facts.index(fact) for fact in aside if fact.origin.file]
    if slip.edit and mended:
        uses = [i for i, (_, fact) in enumerate(words.assume) if fact in needed]
        result.mend = Mend(told(slip.edit, problem), latex_of(mended.node), proof(mended) is not None, uses)
    return result


def counterexample(trial: Trial, needed: Sequence[Fact]) -> tuple[Counterexample, Certificate] | None:
    """The step is written out at the example's small sizes, and the kernel judges that, with every hypothesis.

    The values that are shown are those of the step and of the `needed` facts.
    """
    examples = trial.sampler.examples(
        WITNESS_DRAWS, (("mixed", 2), ("large", 2), ("small", 2), ("mixed", 3)), is_round=True
    )
    rounded = islice((example for example in examples if example.breaks(trial.node)), WITNESS_TRIES)
    for example in (*rounded, *islice((example for example in trial.examples if example.breaks(trial.node)), 2)):
        with suppress(InputError, Rejected, *FAULTS):
            instance = Instance(example)
            claim = instance.written(trial.node, {})
            instance.hypotheses(needed)
            shown = list(instance.labels)
            assume = instance.hypotheses(trial.sampler.facts)
            plain = Translation([claim, *assume], rich=False)
            statement = Statement.parse(plain.formula(claim), [plain.formula(node) for node in assume])
            values = {letter.text: plain.term(value)[0] for letter, value in instance.point().items()}
            result = Attempt(statement, time.monotonic() + SECONDS, digits=6).at(
                {name: values[name] for name in statement.names}
            )
            if result and result.verdict is Verdict.REFUTED and result.sides and result.certificate:
                named = {instance.labels[letter]: instance.shown(letter) for letter in shown}
                sides = result.sides
                return Counterexample(named, sides["left"], sides["right"], sides.get("difference")), result.certificate
    return None
