"""A checker for the mathematics of learning theory."""

# Nothing is imported before it is asked for: `python -m rvc_verify` runs this file while the user's folder, with
# perhaps a random.py or a typing.py in it, still leads the search path.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from rvc_verify.decide.api import prove
    from rvc_verify.decide.result import Result
    from rvc_verify.errors import InputError
    from rvc_verify.verdict import Verdict

__version__ = "0.3.0"
__all__ = ["InputError", "Result", "Verdict", "prove"]
_HOMES = {"InputError": "errors", "Result": "decide.result", "Verdict": "verdict", "prove": "decide.api"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
