"""Runs a library's own array API tests on xp_cuda, and records the outcome."""

import argparse
import fnmatch
import importlib.util
import shlex
import sys
import tomllib
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

import recording

SUITES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("library", choices=list(SUITES))
    parser.add_argument("--device", default="cuda", help="cuda (the default), cuda:N or cpu")
    parser.add_argument("--quick", action="store_true", help="run a small part of the suite")
    parser.add_argument("--only", nargs="+", metavar="PATH", help="paths within the package")
    parser.add_argument("--output", type=Path, help="default: in conformance/results/")
    arguments, arguments.pytest = parser.parse_known_args()
    suite = SUITES[arguments.library]
    installed = importlib.util.find_spec(suite["package"]) and version(arguments.library)
    if not installed or ".".join(installed.split(".")[:2]) not in suite["versions"]:
        parser.error(f'run: pip install "{arguments.library}=={suite["versions"][-1]}.*"')
    if (arguments.quick or arguments.only) and not arguments.output:
        parser.error("a part of a suite needs --output, so as not to replace the recorded results")
    return arguments


def explain(results: recording.Outcomes, known: list[dict[str, Any]]) -> None:
    """Mark the failures that have the name and the error of a known one as expected."""
    for name, (outcome, error) in results.items():
        for failure in known if outcome == "failed" else ():
            named = any(fnmatch.fnmatchcase(name, f"*{test}*") for test in failure["tests"])
            if named and failure["error"] in error:
                results[name] = ("expected failure", failure["why"])


def main() -> int:
    arguments = parse_arguments()
    suite = SUITES[arguments.library]
    package = Path(importlib.util.find_spec(suite["package"]).origin).parent
    paths = arguments.only or suite["quick" if arguments.quick else "paths"]
    run = recording.run_pytest(
        [
            *(str(package / path) for path in paths),
            *("-p", "conformance.library_plugin", f"--library={arguments.library}"),
            *(f"--rootdir={package.parent}", f"--confcutdir={package}"),
            *suite.get("options", []),
            *arguments.pytest,
        ],
        arguments.device,
        SCIPY_ARRAY_API="1",
        # The tests compare through numpy.asarray. The library's own downloads are recorded.
        XP_CUDA_TRANSFERS="allow",
    )
    results = recording.outcomes(run, f"{suite['package']}.")
    explain(results, suite.get("known", []))

    flags = [arguments.library, f"--device={arguments.device}", *arguments.pytest]
    flags += ["--only", *paths] if paths != suite["paths"] else []
    command = f"python conformance/libraries.py {shlex.join(flags)}"
    record = recording.record_of(run, results, command, arguments.library)
    # Thousands of tests share a few reasons: count those.
    record["skipped"] = dict(Counter(record["skipped"].values()).most_common())
    downloads = [note.get("value") for note in run.report.iterfind(".//property[@name='download']")]
    record["tests with an implicit download, by file"] = dict(sorted(Counter(downloads).items()))
    default = f"{arguments.library}-{arguments.device.partition(':')[0]}.json"
    return recording.write(record, arguments.output or recording.RESULTS / default, run)


if __name__ == "__main__":
    sys.exit(main())
