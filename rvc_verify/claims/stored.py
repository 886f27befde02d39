"""The proofs of the bundled claims, kept beside their files: those of NAME.toml are in NAME.json.

They spare each run the search, and make these verdicts the same on a slow machine. Nothing rests on the files: the
kernel checks a stored proof like one that was just found, and a claim whose proof it rejects is searched.
"""

import hashlib
import json
from collections.abc import Mapping

from rvc_verify.claims.certificates import use_steps
from rvc_verify.claims.dependencies import Task
from rvc_verify.decide.api import citable
from rvc_verify.decide.certify import Json
from rvc_verify.decide.result import Result
from rvc_verify.kernel import PROOFS
from rvc_verify.kernel.certificate import SELF
from rvc_verify.prover.lemmas.shelf import stored
from rvc_verify.verdict import Verdict

# Of a certificate. The rest comes from the claim and from its lemmas.
OWN_KEYS = ("steps", "induction", "local_vectors", "constant_values", "point", "point_steps", "laws", "point_proofs")


def digest(task: Task) -> str:
    """Of what a stored proof was made from."""
    made_from = [task.claim.statement.to_json(), task.claim.proof, task.interpretation]
    return hashlib.sha256(json.dumps(made_from).encode()).hexdigest()[:16]


def stored_proof(task: Task) -> Json | None:
    """None unless it is a bundled claim, unchanged since its proof was stored."""
    path = task.claim.path.resolve()
    found = stored(path).get(task.claim.id) if path.is_relative_to(PROOFS) else None
    return found if found and found["digest"] == digest(task) else None


def for_storing(task: Task, result: Result, tasks: Mapping[str, Task]) -> Json | None:
    """None unless the claim is proved, from the library and the claims that its hints name."""
    if result.verdict is not Verdict.PROVED or result.certificate is None:
        return None
    own = {key: result.certificate[key] for key in OWN_KEYS if key in result.certificate}
    uses = sorted({key for key, _ in use_steps(own)})
    named = {SELF, *(tasks[name].key for name in task.needs)}
    if not all(key in named or key in citable() for key in uses):
        return None
    words = [part.proof for part in (result, *result.links)]
    return {"digest": digest(task), "uses": uses, "words": words, "certificate": own}
