"""Certificates about one point: that it meets the assumptions, and that it breaks a link."""

from rvc_verify.decide.witnesses.checking import witnessed
from rvc_verify.decide.witnesses.examples import example, interpreted_example, with_example
from rvc_verify.decide.witnesses.values import sides

__all__ = ["example", "interpreted_example", "sides", "with_example", "witnessed"]
