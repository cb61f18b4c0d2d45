"""Files of results: sections, each with its machine, its versions and its rows by name.

A row's `cells` hold each library's seconds (bytes in `memory`, instructions in `doubles`), or the
text of its error.
"""

import json


def read(path):
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def merge_into(path, sections):
    """Save sections. A complete one replaces its namesake, and another only the rows it has."""
    merged = read(path)
    for name, section in sections.items():
        if name in merged and not section["complete"]:
            section = section | {"rows": merged[name]["rows"] | section["rows"]}
        merged[name] = section
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")  # a run that is killed must leave a whole file
    draft.write_text(json.dumps(merged, indent=1, ensure_ascii=False) + "\n", "utf-8")
    draft.replace(path)
    return merged


def figure(row, library):
    """Return a library's measurement, or None if it has none."""
    cell = row["cells"].get(library)
    return None if isinstance(cell, str) else cell


def over_ours(row, *peers):
    """Return the least of the peers' measurements over ours, or None if there is no such pair."""
    ours, theirs = figure(row, "xp_cuda"), [figure(row, peer) for peer in peers]
    return min(filter(None, theirs)) / ours if ours and any(theirs) else None


def speedups(rows):
    """Return CuPy's time over ours, for each row that has both."""
    return {name: ratio for name, row in rows.items() if (ratio := over_ours(row, "CuPy"))}
