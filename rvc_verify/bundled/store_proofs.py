"""Stores the proofs of the bundled claims: python -m rvc_verify.bundled.store_proofs

Only a claim with no current proof is searched. To search all of a file's claims again, delete its JSON first.
"""

import sys

from rvc_verify.claims.loader import bundled
from rvc_verify.claims.runner import Runner, exit_status
from rvc_verify.claims.stored import for_storing
from rvc_verify.prover.lemmas.shelf import save

TIMEOUT = 600.0  # the search counts its work, so that the result should not depend on the machine


def store() -> int:
    runner = Runner(bundled(), timeout=TIMEOUT)
    runner.run(runner.tasks)
    for section in (section for source in runner.collection.sources for section in source.sections):
        tasks = [runner.tasks[item.id] for item in section.items if item.id in runner.tasks]
        proofs = {task.name: for_storing(task, runner.outcomes[task.name].result, runner.tasks) for task in tasks}
        if found := {name: proof for name, proof in proofs.items() if proof}:
            save(section.path, found)
    for name in filter(runner.status, runner.tasks):
        print(f"{name}: {runner.outcomes[name].result.verdict}")
    return exit_status(map(runner.status, runner.tasks))


if __name__ == "__main__":
    sys.exit(store())
