"""What the runners share: running pytest on a device, and writing down the outcome."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "conformance" / "results"
OUTCOMES = ("passed", "failed", "expected failure", "skipped")
DESCRIBE_DEVICE = """
import xp_cuda as xp
from xp_cuda._core.device import backend_for
gpu = getattr(backend_for(None), "gpu", None)
print(xp.__version__, gpu.name if gpu else "CPU")
"""

Outcomes = dict[str, tuple[str, str]]


class Run(NamedTuple):
    status: int
    report: ElementTree.ElementTree
    own_version: str
    hardware: str


def run_pytest(arguments: list[str], device: str, cwd: Path | None = None, **variables: str) -> Run:
    """Run pytest on this checkout, by default in an empty directory. Exit if it cannot start."""
    paths = [str(ROOT), os.environ.get("PYTHONPATH")]
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {
            "HYPOTHESIS_STORAGE_DIRECTORY": scratch,
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "XP_CUDA_DEVICE": device,
            **variables,
        }
        probe = subprocess.run(
            [sys.executable, "-c", DESCRIBE_DEVICE],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        if probe.returncode:
            sys.exit(probe.returncode)
        report = Path(scratch, "report.xml")
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={report}"]
        status = subprocess.run([*command, *arguments], cwd=cwd or scratch, env=environment)
        if not report.exists():
            sys.exit(status.returncode or 1)
        own_version, hardware = probe.stdout.strip().split(" ", 1)
        return Run(status.returncode, ElementTree.parse(report), own_version, hardware)


def name_of(case: ElementTree.Element, prefix: str) -> str:
    return f"{case.get('classname', '').removeprefix(prefix)}::{case.get('name')}"


def outcomes(run: Run, prefix: str = "") -> Outcomes:
    """Return each test's outcome, and the first line of the reason for it."""
    found = {}
    for case in run.report.iter("testcase"):
        name = name_of(case, prefix)
        found[name] = ("passed", "")
        for tag, outcome in (("skipped", "skipped"), ("failure", "failed"), ("error", "failed")):
            if (element := case.find(tag)) is not None:
                found[name] = (outcome, element.get("message", "").partition("\n")[0])
    return found


def record_of(run: Run, results: Outcomes, command: str, *packages: str) -> dict[str, Any]:
    counts = Counter(outcome for outcome, _ in results.values())
    return {
        "command": command,
        "hardware": run.hardware,
        "versions": {
            "xp_cuda": run.own_version,
            "python": platform.python_version(),
            **{name: version(name) for name in ("numpy", "cuda-bindings", "cuda-core", *packages)},
        },
        "counts": {outcome: counts[outcome] for outcome in OUTCOMES},
        **{
            kind: {name: why for name, (outcome, why) in sorted(results.items()) if outcome == kind}
            for kind in OUTCOMES[1:]
        },
    }


def write(record: dict[str, Any], output: Path, run: Run) -> int:
    """Write the record, and return the exit status: expected failures do not count."""
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    print(f"{record['counts']}, written to {output}")
    return int(record["counts"]["failed"] > 0) if run.status == 1 else run.status
