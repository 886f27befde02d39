"""Runs claim files under pytest, one test for each claim and for each definition."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import pytest

from rvc_verify.claims.loader import bundled, load
from rvc_verify.claims.runner import TIMEOUT, Runner
from rvc_verify.errors import InputError
from rvc_verify.report.document import claim_entry, command_for, definition_entry
from rvc_verify.report.terminal import claim_text


@lru_cache(maxsize=4)
def bundled_runner(timeout: float) -> Runner:
    return Runner(bundled(), timeout=timeout)


def claim_tests(*paths: str | Path, timeout: float = TIMEOUT) -> Callable[[str], None]:
    """Assign this to a name that begins with `test_`. With no path, it tests the bundled sources.

    A test passes when its claim is settled, as for the exit status of `verify`. Each claim is checked once, and only
    when a selected test needs it.
    """
    runner = Runner(load(paths), timeout=timeout) if paths else bundled_runner(timeout)
    if not runner.collection.claims:
        raise InputError(f"{', '.join(map(str, paths))}: there is no claim to test")

    claims = runner.collection.claims
    labels = [f"definition:{name}" if claim.defines else name for name, claim in claims.items()]

    @pytest.mark.parametrize("claim", list(claims), ids=labels)
    def test(claim: str) -> None:
        runner.run([claim])
        if runner.status(claim):
            entry = definition_entry if claims[claim].defines else claim_entry
            pytest.fail(claim_text(entry(runner, claim, command_for([*map(str, paths)]))), pytrace=False)

    test.runner = runner  # type: ignore[attr-defined]
    return test
