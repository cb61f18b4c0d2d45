"""Merges new results into the recorded ones, and rewrites the tables and the chart in docs/."""

import argparse
import re
from pathlib import Path

import chart
import records
import tables

HERE = Path(__file__).resolve().parent
PAGES = (
    "performance.md", "sparse.md", "scipy.md", "scipy-linalg.md", "scipy-stats.md", "solvers.md",
    "pandas.md",
)  # fmt: skip
BLOCK = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("new", nargs="*", type=Path, help="files that run.py wrote")
    parser.add_argument("--record", type=Path, default=HERE / "results" / "h100.json")
    parser.add_argument("--docs", type=Path, default=HERE.parent / "docs", help="the pages' folder")
    options = parser.parse_args()
    for path in options.new:
        if not path.is_file():
            parser.error(f"no such file: {path}")
        records.merge_into(options.record, records.read(path))
    if not (results := records.read(options.record)):
        parser.error(f"no results in {options.record}")
    blocks = tables.blocks(results)

    def filled(match):
        return f"{match[1]}{blocks.get(match[2], 'Not measured.')}\n{match[3]}"

    for page in map(options.docs.joinpath, PAGES):
        page.write_text(BLOCK.sub(filled, page.read_text("utf-8")), "utf-8")
    if picture := chart.draw(results):
        (options.docs / "performance.svg").write_text(picture, "utf-8")


if __name__ == "__main__":
    main()
