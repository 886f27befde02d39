"""`verify`: check claim files, print the findings, and write the report."""

import argparse
import sys
from functools import partial
from pathlib import Path

from rvc_verify.bundled import report as bundled_report
from rvc_verify.errors import InputError
from rvc_verify.report import folder
from rvc_verify.report.schema import Report
from rvc_verify.report.terminal import selected, summary

MAX_DIGITS = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a claim file, or a folder of them (default: the bundled sources)")
    add("--out", type=Path, metavar="DIR", help="default: reports/ for the bundled sources, reports/NAME/ for yours")
    add("--only", action="append", metavar="ID", help="check just this claim; writes a report only with --out")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="for each claim (default 30)")
    add("--digits", type=int, default=15, help="of the two sides at a witness (default 15)")
    add("--render", type=Path, metavar="REPORT.json", help="check nothing; write the pages for a stored report.json")
    add("--json", action="store_true", help="print report.json")


class Progress:
    """One line that rewrites itself on a terminal; elsewhere, a line for each tenth of the work."""

    def __init__(self) -> None:
        self.live = sys.stderr.isatty()

    def say(self, message: str) -> None:
        print(f"\r{message[:70]:70}\r" if self.live else f"{message}\n", end="", file=sys.stderr, flush=True)

    def claim(self, done: int, total: int, name: str) -> None:
        if self.live:
            self.say(f"checked {done} of {total}: {name}")
        elif total > 10 and 10 * done // total > 10 * (done - 1) // total:
            self.say(f"checked {done} of {total} claims")

    def clear(self) -> None:
        if self.live:
            self.say("")


def output_folder(args: argparse.Namespace) -> Path | None:
    if args.out or args.only:
        return args.out
    return Path("reports", Path(args.paths[0]).resolve().stem) if args.paths else Path("reports")


def check(args: argparse.Namespace, progress: Progress) -> tuple[Report, dict[str, object]]:
    """The report, and the certificates by their paths. Rendering a stored report needs none of these imports."""
    from rvc_verify.claims.loader import bundled, load, unknown_id
    from rvc_verify.claims.runner import Runner
    from rvc_verify.decide.api import check_timeout
    from rvc_verify.report.document import certificate_path, document

    check_timeout(args.timeout)
    collection = load(args.paths) if args.paths else bundled()
    if not collection.claims:
        raise InputError(f"{', '.join(args.paths)}: there is no claim; each one begins with a line [claim.ID]")
    for name in args.only or []:
        if name not in collection.claims:
            raise unknown_id(name, collection.claims)
    runner = Runner(collection, timeout=args.timeout, digits=args.digits)
    if out := output_folder(args):
        folder.check_writable(out, map(certificate_path, args.only or collection.claims))
    check_claims = partial(runner.run, args.only or collection.claims, progress.claim)
    if args.paths or args.only:
        check_claims()
        experiment = None
    else:
        experiment = bundled_report.experiment_beside(check_claims)
    if args.paths:
        report = document(runner, args.paths, whole=not args.only)
    else:  # the bundled sources have plots of their own
        report = document(runner, [], whole=not args.only, title=bundled_report.TITLE, plot_all=False)
    if experiment:
        bundled_report.add_figures_and_experiment(report, runner, experiment)
    results = {name: outcome.result for name, outcome in runner.outcomes.items()}
    return report, {
        certificate_path(name): result.certificate for name, result in results.items() if result.certificate
    }


def run(args: argparse.Namespace) -> int:
    if not 1 <= args.digits <= MAX_DIGITS:
        raise InputError(f"--digits must be between 1 and {MAX_DIGITS}")
    progress = Progress()
    if args.render:
        if args.paths or args.only:
            raise InputError("--render checks nothing, so it takes no PATH and no --only")
        out = args.out or args.render.parent
        report = folder.render_stored(args.render, out, bundled_report.supplement)
    else:
        report, certificates = check(args, progress)
        if out := output_folder(args):
            folder.write_report(report, certificates, out, bundled_report.supplement)
    progress.clear()
    if args.json:
        print(folder.as_json(report), end="")
    elif args.only:
        print(selected(report, args.only))
    else:
        print(summary(report, bundled_report.observations(report["experiment"])))
    if out:
        print(f"Report: {out / 'index.html'}", file=sys.stderr if args.json else sys.stdout)
    return 0 if args.render else report["status"]
