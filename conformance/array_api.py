"""Runs the official Array API test suite on xp_cuda, and records the outcome."""

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
SUITE_COMMIT = "55fcc60179efa2680ddd6cd926ddf17b83530e2b"
SPEC_COMMIT = "5f847a3858875c682ae901aa22b0413bf24be9da"
HOW_TO_GET_IT = f"""\
Get a checkout of https://github.com/data-apis/array-api-tests at commit
{SUITE_COMMIT}, with its array-api submodule at
{SPEC_COMMIT} (git clone --recurse-submodules), and pass its path.
The suite's own dependencies come with: pip install ".[conformance]"
"""
# Tests that contradict the standard: the error that we raise, and the clause that demands it.
CONTRADICTIONS = {
    "test_dlpack::test_dunder_dlpack": (
        "BufferError: exporting an array on cuda",
        "It asks a GPU array for dl_device=CPU with copy=False. The standard's array.__dlpack__, "
        "parameter copy, requires a BufferError when copy=False and the move needs a copy.",
    )
}
OUTCOMES = ("passed", "failed", "expected failure", "skipped")
DESCRIBE_DEVICE = """
import xp_cuda as xp
from xp_cuda._core.device import backend_for
gpu = getattr(backend_for(None), "gpu", None)
print(xp.__version__, gpu.name if gpu else "CPU")
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("checkout", type=Path, nargs="?", help="path of array-api-tests")
    parser.add_argument("--device", default="cuda", help="cuda (the default), cuda:N or cpu")
    parser.add_argument("--max-examples", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--output", type=Path, help="default: conformance/results/, by device and seed"
    )
    arguments, arguments.pytest = parser.parse_known_args()
    if arguments.checkout is None or not (arguments.checkout / "array-api" / "src").is_dir():
        parser.exit(
            2,
            f"No checkout of the suite was found.\n{HOW_TO_GET_IT}",
        )
    return arguments


def commit_of(checkout: Path) -> str:
    command = ["git", "-C", checkout, "rev-parse", "HEAD"]
    if not (checkout / ".git").exists():
        return "unknown: not a git checkout"
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def outcomes(report: Path) -> dict[str, tuple[str, str]]:
    """Return each test's outcome, and the first line of the reason for it."""
    found = {}
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname', '').removeprefix('array_api_tests.')}::{case.get('name')}"
        found[name] = ("passed", "")
        for tag, outcome in (("skipped", "skipped"), ("failure", "failed"), ("error", "failed")):
            if (element := case.find(tag)) is not None:
                found[name] = (outcome, element.get("message", "").partition("\n")[0])
        if name in CONTRADICTIONS and found[name][1].startswith(CONTRADICTIONS[name][0]):
            found[name] = ("expected failure", CONTRADICTIONS[name][1])
    return found


def main() -> int:
    arguments = parse_arguments()
    options = [f"--max-examples={arguments.max_examples}", f"--hypothesis-seed={arguments.seed}"]
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {
            "ARRAY_API_TESTS_MODULE": "xp_cuda",
            "HYPOTHESIS_STORAGE_DIRECTORY": scratch,
            "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
            "XP_CUDA_DEVICE": arguments.device,
            "XP_CUDA_TRANSFERS": "raise",
        }
        probe = subprocess.run(
            [sys.executable, "-c", DESCRIBE_DEVICE],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        if probe.returncode:
            return probe.returncode
        report = Path(scratch, "report.xml")
        # No deadline, because a first call compiles its kernel.
        command = [
            sys.executable,
            "-m",
            "pytest",
            "array_api_tests",
            "--disable-deadline",
            *options,
        ]
        command += ["-p", "no:cacheprovider", f"--junitxml={report}", *arguments.pytest]
        status = subprocess.run(command, cwd=arguments.checkout, env=environment).returncode
        if not report.exists():
            return status or 1
        results = outcomes(report)

    own_version, hardware = probe.stdout.strip().split(" ", 1)
    counts = Counter(outcome for outcome, _ in results.values())
    flags = [
        f"--device={arguments.device}",
        options[0],
        f"--seed={arguments.seed}",
        *arguments.pytest,
    ]
    record = {
        "command": f"python conformance/array_api.py CHECKOUT {shlex.join(flags)}",
        "hardware": hardware,
        "versions": {
            "xp_cuda": own_version,
            "python": platform.python_version(),
            **{
                name: version(name)
                for name in ("numpy", "cuda-bindings", "cuda-core", "hypothesis")
            },
            "array-api-tests": commit_of(arguments.checkout),
            "array-api": commit_of(arguments.checkout / "array-api"),
        },
        "counts": {outcome: counts[outcome] for outcome in OUTCOMES},
        **{
            kind: {name: why for name, (outcome, why) in sorted(results.items()) if outcome == kind}
            for kind in OUTCOMES[1:]
        },
    }
    default = f"array-api-{arguments.device.partition(':')[0]}-seed{arguments.seed}.json"
    output = arguments.output or ROOT / "conformance" / "results" / default
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    print(f"{record['counts']}, written to {output}")
    return int(counts["failed"] > 0) if status == 1 else status


if __name__ == "__main__":
    sys.exit(main())
