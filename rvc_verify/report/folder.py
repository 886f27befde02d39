"""Writes the output folder. Everything is rendered before anything is replaced, so an earlier report stays whole.

The pages are imported only when one is written: matplotlib takes a second to load.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, cast

from rvc_verify.errors import InputError
from rvc_verify.outputs import check_folder, write_files
from rvc_verify.report.causes import causes
from rvc_verify.report.export import latex_note, markdown_note
from rvc_verify.report.schema import FORMAT, VERSION, Report

if TYPE_CHECKING:
    from rvc_verify.report.html.page import Supplement

PAGES = ("index.html", "findings.md", "findings.tex")
CERTIFICATE = re.compile(r"certificates/(bundled/)?\w[\w.-]*\.json")
Supplier = Callable[[Report], "Supplement | None"]


def as_json(data: object) -> str:
    return json.dumps(data, indent=1, allow_nan=False) + "\n"


def check_writable(folder: Path, certificates: Iterable[str] = ()) -> None:
    """Find out before the work, not after it. `certificates` are the paths of those that may be written."""
    check_folder(folder, [*PAGES, "report.json", *certificates])


def pages(report: Report, supplier: Supplier | None) -> dict[str, str]:
    from rvc_verify.report.html import page

    index = page.render(report, supplier(report) if supplier else None)
    return {"findings.md": markdown_note(report), "findings.tex": latex_note(report), "index.html": index}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """A stored report may have lost any key."""
    from jinja2 import UndefinedError

    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration, AssertionError, UndefinedError) as error:
        raise InputError(f"{path}: the report is damaged ({type(error).__name__}: {error})") from None


def stored(path: Path) -> Report:
    try:
        report = json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    if not isinstance(report, dict) or report.get("format") != FORMAT:
        raise InputError(f"{path}: not a report.json of rvc_verify")
    if report.get("version") != VERSION:
        raise InputError(f"{path}: report version {report.get('version')!r}; this release reads version {VERSION}")
    return cast(Report, report)


def read_report(path: Path) -> Report:
    report = stored(path)
    if "causes" not in report:
        with reading(path):
            report["causes"] = causes(report)
    return report


def earlier_certificates(folder: Path) -> set[str]:
    """Only what the earlier report names is ours to remove."""
    try:
        report = stored(folder / "report.json")
        entries = [*report["claims"], *report["borrowed"], *report.get("definitions", [])]
        paths = [entry["certificate"] for entry in entries]
        return {path for path in paths if path and CERTIFICATE.fullmatch(path)}
    except (OSError, InputError, KeyError, TypeError):
        return set()


def write_report(
    report: Report, certificates: Mapping[str, object], folder: Path, supplier: Supplier | None = None
) -> None:
    document = as_json(report)
    files = {path: json.dumps(certificate, separators=(",", ":")) + "\n" for path, certificate in certificates.items()}
    files |= {**pages(json.loads(document), supplier), "report.json": document}
    write_files(folder, files, stale=earlier_certificates(folder))


def render_stored(path: Path, folder: Path, supplier: Supplier | None = None) -> Report:
    report = read_report(path)
    check_folder(folder, PAGES)
    with reading(path):
        files = pages(report, supplier)
    write_files(folder, files)
    return report
