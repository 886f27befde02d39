"""Stores the proofs of the library's richer lemmas: python -m rvc_verify.decide.build_library [FILE or ID ...]

A lemma is proved again if it is named, or if its stored proof is missing, was made from other text, or is rejected.
"""

import sys
import time
from collections.abc import Collection
from contextlib import suppress
from math import inf
from pathlib import Path

from rvc_verify.decide.certify import Json, lemma_entries, proof_parts, shelved_lemma
from rvc_verify.kernel import Rejected
from rvc_verify.kernel.certificate import SELF, Library
from rvc_verify.prover.deepening import new_search
from rvc_verify.prover.explain import written
from rvc_verify.prover.lemmas.library import library
from rvc_verify.prover.lemmas.shelf import Shelf, entries, files, save, stored
from rvc_verify.prover.richer.script import Script
from rvc_verify.prover.state import Exhausted, Stuck
from rvc_verify.prover.steps import used_ids

MAX_BUDGET, MAX_WORK = 5, 20_000


def is_current(name: str) -> bool:
    entry = entries()[name]
    if stored(entry.path).get(name, {}).get("digest") != entry.digest:
        return False
    try:
        Library({}, infinity=True).add([*lemma_entries([name], {})])
    except (Rejected, KeyError):  # a lemma that it uses has changed, or has gone
        return False
    return True


def proved(name: str) -> Json:
    entry = entries()[name]
    script = Script(entry.statement, entry.hints, shelf=Shelf(before=name))
    search = new_search(library() | {SELF: entry.statement}, inf)
    search.allowance = MAX_WORK
    with suppress(Exhausted):
        for budget in range(1, MAX_BUDGET + 1):
            with suppress(Stuck, Rejected):
                steps = script.run(search, budget).steps
                break
        else:
            raise Exhausted
        parts = proof_parts(steps, script.induction, {})
        del parts["lemmas"]
        return {"digest": entry.digest, "uses": sorted(set(used_ids(steps))), **parts}
    reasons = [f"the hint `{hint}` failed" for hint in script.hints if hint in script.failed - script.worked]
    if script.remaining:
        reasons.append(f"it remains to show {written(script.remaining[1], script.remaining[0].context)}")
    raise Rejected("; ".join(reasons) or "a term was not shown to be defined")


def save_file(path: Path) -> None:
    proofs = stored(path)
    save(path, {name: proofs[name] for name, entry in entries().items() if entry.path == path and name in proofs})


def build(wanted: Collection[str]) -> bool:
    if unknown := set(wanted) - {*entries(), *(path.stem for path in files())}:
        raise SystemExit(f"the library has no file or lemma {min(unknown)}")
    is_whole = True
    for name, entry in entries().items():
        if name in wanted or ((not wanted or entry.path.stem in wanted) and not is_current(name)):
            start = time.process_time()
            try:
                stored(entry.path)[name] = proved(name)
                shelved_lemma.cache_clear()
                Library({}, infinity=True).add([*lemma_entries([name], {})])
                save_file(entry.path)
                print(f"{name}: proved in {time.process_time() - start:.1f} s", flush=True)
            except Rejected as error:
                print(f"{name}: NOT PROVED: {error}", flush=True)
                is_whole = False
    return is_whole


if __name__ == "__main__":
    sys.exit(0 if build(sys.argv[1:]) else 1)
