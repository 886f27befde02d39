"""This prover, z3 and cvc5 on the same statements in one run. Exits with 1 if rvc_verify gives a wrong verdict.

    python -m benchmarks.provers [FILE ...] [--prover NAME]... [--disguise SEED] [--timeout 5] [-v]

The files default to those in benchmarks/statements, whose truth values are model-labelled and checked by sampling.
z3 and cvc5 come with the `benchmark` extra; `benchmarks/smt.py` says how statements are put to them. Each gets two
tries of the full time, with different settings. Our own witnesses are re-evaluated by `benchmarks/oracle.py`,
which is not timed; the kernel's check is.
"""

import argparse
import statistics
import sys
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from benchmarks import oracle, smt
from benchmarks.cases import Case, disguised, read
from rvc_verify import Result, prove
from rvc_verify.workers import pool

SOLVERS = {"z3": smt.z3_verdict, "cvc5": smt.cvc5_verdict}
EXPECTED = {True: "proved", False: "refuted", "undefined": "undefined", "vacuous": "vacuous"}
# A solver knows nothing of definedness or of empty regions, so these answers are not counted against it.
EXCUSED = {"undefined", "vacuous"}


def judged(case: Case, result: Result) -> tuple[str, str]:
    """Decided, wrong or undecided; and what was said."""
    verdict = str(result.verdict)
    if verdict in ("refuted", "undefined"):
        shown = oracle.shows(case, result.witness)
        right = shown == verdict or (shown == "unreachable" and EXPECTED[case.truth] == verdict)
        return "decided" if right else "wrong", f"{verdict} at {result.witness}"
    return "undecided" if verdict == "unknown" else "decided" if verdict == EXPECTED[case.truth] else "wrong", verdict


def theirs(name: str, case: Case, timeout: float) -> tuple[str, str]:
    said = "unknown"
    for second_try in False, True:
        try:
            solver = f"{smt.__name__}:{SOLVERS[name].__name__}"
            said = pool.call(solver, case.statement(), timeout, second_try, timeout=timeout)
        except (pool.Stopped, pool.Crashed) as error:
            said = f"stopped: {error!r}"
        if said in ("proved", "refuted"):
            return "decided" if said == EXPECTED[
                case.truth
            ] else "undecided" if case.truth in EXCUSED else "wrong", said
    return "undecided", said


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--prover", action="append", choices=["rvc_verify", *SOLVERS], help="default: all installed")
    parser.add_argument("--disguise", type=int, metavar="SEED", help="rename, shift and scale the variables")
    parser.add_argument("--timeout", type=float, default=5)
    parser.add_argument("-v", "--verbose", action="store_true", help="list the undecided statements")
    args = parser.parse_args()
    missing = [name for name in SOLVERS if find_spec(name) is None]
    if set(args.prover or ()) & set(missing):
        parser.error(f"{' and '.join(missing)} not installed: pip install -e '.[benchmark]'")
    names = args.prover or [name for name in ("rvc_verify", *SOLVERS) if name not in missing]
    prove("x <= x")  # starts the worker, whose imports are not part of any statement's time
    wrong = 0
    print(f"{'statements':<14}{'prover':<12}{'decided':>9}{'wrong':>7}{'median s':>10}{'total s':>9}")
    for path in args.files or sorted((Path(__file__).parent / "statements").glob("*.jsonl")):
        cases = [case if args.disguise is None else disguised(case, args.disguise) for case in read(path)]
        for name in names:
            tally, times, notes = Counter[str](), [], []
            for case in cases:
                start = time.perf_counter()
                if name in SOLVERS:
                    outcome, said = theirs(name, case, args.timeout)
                    times.append(time.perf_counter() - start)
                else:
                    result = prove(case.claim, case.assume, case.integers, args.timeout, advise=False)
                    times.append(time.perf_counter() - start)
                    outcome, said = judged(case, result)
                tally[outcome] += 1
                if outcome == "wrong" or (args.verbose and outcome == "undecided"):
                    notes.append(f"    {outcome} {case.id}: {said}" + f": {case}" * (args.disguise is not None))
            decided, seconds = (
                f"{tally['decided']}/{len(cases)}",
                f"{statistics.median(times):>10.3f}{sum(times):>9.1f}",
            )
            print(f"{path.stem:<14}{name:<12}{decided:>9}{tally['wrong']:>7}{seconds}", *notes, sep="\n", flush=True)
            wrong += tally["wrong"] * (name not in SOLVERS)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
