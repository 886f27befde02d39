"""Writes the manual's page of the library from its claim files: python -m rvc_verify.report.library"""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rvc_verify.kernel import PROOFS
from rvc_verify.prover.lemmas.shelf import files

PAGE = PROOFS.parent / "docs" / "library.md"
SORTS = {"random": "random", "vectors": "vector", "functions": "function", "integers": "whole", "classes": "class"}
OPENING = """\
# The library

Every proof may use these lemmas. Each is proved from [the axioms](kernel.md) and from the lemmas before it.
A certificate holds the proof of each lemma that it uses, and the kernel checks that too, so the library is not trusted.

The prover applies the main ones unasked. A [hint](language.md) can name any of them, with terms for its variables,
sequences and random variables. A name that the hint leaves out stands for the claim's own name.

```python
from rvc_verify import prove

tail = "P[Sum(coin(i), (i, 1, n)) >= t] <= exp(-t**2/(2*n))"
assert prove(tail, assume=["n >= 1", "t >= 0"], integers=["n"], timeout=120).verdict == "proved"

hint = "use cantelli with X = X + Y, t = 1"
claim = "P[X + Y - E[X + Y] >= 1] <= Var[X + Y]/(Var[X + Y] + 1)"
assert prove(claim, random=["X", "Y"], hints=[hint], timeout=120).verdict == "proved"
```

A lemma takes the expectations that it writes to be finite, so the prover must show each of them finite where the lemma
is used. This page is made from the files that it names, by `python -m rvc_verify.report.library`.

## A function of a sample

McDiarmid's inequality is about a function of independent `X[1]` to `X[n]`. The library's `f` takes them
[packed into one number](verdicts.md#vectors-constants-and-probability), `Sum(pack(i, X[i]), (i, 1, n))`.
To apply it to your `Z`:

1. Write `Z` as a term `f(u)`, with `unpack(u, i)` in place of `X[i]`.
2. Show that `a <= f(u) <= b`, and that `f(u) - f(v) <= c` if `u` and `v` differ in at most one entry.
3. Show, by `unpack-packed`, that `Z` is `f` of the packed sample.
4. Use those claims, and then `mcdiarmid-variable with Z = ..., f(u) = ..., a = ..., b = ..., c = ..., m = E[Z]`.

If your claim is already about `f` of the packed sample, leave out the third step and use `mcdiarmid`.
[examples/mcdiarmid.toml](examples/mcdiarmid.toml) takes all four steps:

```console
$ rvc-verify verify mcdiarmid.toml --timeout 120
proved      concentration
```
"""


def code(source: str) -> str:
    return "`" + source.replace("|", "\\|") + "`"


def row(name: str, table: Mapping[str, Any]) -> str:
    declared = [f"{word} {', '.join(map(code, table[key]))}" for key, word in SORTS.items() if key in table]
    conditions = [*map(code, table.get("assume", [])), *["; ".join(declared)] * bool(declared)]
    return f"| `{name}` | {table['source']}<br>{code(table['show'])} | {'<br>'.join(conditions)} |"


def section(path: Path) -> Iterator[str]:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    yield from (f"## {data['title']}", "", f"From `{path.relative_to(PROOFS.parent).as_posix()}`.", "")
    yield from ("| Id | Lemma | Where |", "|---|---|---|")
    yield from (row(name, table) for name, table in data["claim"].items())
    yield ""


def page() -> str:
    return "\n".join([OPENING, *(line for path in [PROOFS / "lemmas.toml", *files()] for line in section(path))])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
