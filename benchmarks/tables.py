"""Markdown for each generated block of docs/, from the rows of one section."""

import math
import statistics
import textwrap

from records import figure, over_ours, speedups

OURS = "xp_cuda"
EAGER = "CuPy", "PyTorch", "JAX"
COMPILERS = "cupy.fuse", "torch.compile", "jax.jit"
CLIFF = 1.25
_DATA = [("data", lambda row: row["data"])]
REASONS = {
    "AssertionError": "differs",
    "immutable": "no `a[i] = x`",
    "non-tuple sequence": "no `a[list]`",
    "no attribute 'random'": "no `random`",
}


def number(value):
    """Format with three significant digits, or as a whole number."""
    if value is None:
        return ""
    return f"{value:,.{min(3, max(0, 2 - math.floor(math.log10(value or 1e3))))}f}"


def _cell(cell, convert):
    if isinstance(cell, str):
        known = (reason for sign, reason in REASONS.items() if sign in cell)
        return next(known, f"`{cell.partition(':')[0]}`")
    return "" if cell is None else number(convert(cell))


def _cells(row, libraries, scale):
    return [_cell(row["cells"].get(name), lambda value: value * scale) for name in libraries]


def _table(header, lines, text_columns=1):
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *lines])


def _summarised(summary, table):
    return f"{textwrap.fill(summary, 100)}\n\n{table}"


def _against_cupy(rows, title, peers, scale, details=()):
    """Tabulate rows with our speed-up. `details` are pairs of a heading and a row's text."""
    libraries = OURS, *peers
    lines = [
        [
            f"`{name}`" if "(" in name else name,
            *[text(row) for _, text in details],
            *_cells(row, libraries, scale),
            number(over_ours(row, "CuPy")),
        ]
        for name, row in rows.items()
    ]
    header = [title, *[heading for heading, _ in details], *libraries, "CuPy / xp_cuda"]
    return _table(header, lines, 1 + len(details))


def _mean_and_worst(rows):
    if not (ratios := speedups(rows)):
        return "CuPy was not measured."
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.get)
    return (
        f"Over these {len(ratios)}, the geometric mean of the speed-up over CuPy is "
        f"**{number(mean)}**. The least is {number(ratios[worst])} ({worst})."
    )


def programs(rows):
    table = _against_cupy(rows, "program", [*EAGER, "NumPy"], 1e3, _DATA)
    return _summarised(_mean_and_worst(rows), table)


def loops(rows):
    table = _against_cupy(rows, "program", ["CuPy", "NumPy"], 1e3, _DATA)
    ratios = {name: 1 / lead for name, row in rows.items() if (lead := over_ours(row, "NumPy"))}
    if not ratios:
        return table
    mean, worst = statistics.geometric_mean(ratios.values()), max(ratios, key=ratios.get)
    summary = (
        f"Over these {len(ratios)}, the geometric mean of our time over NumPy's is "
        f"**{number(mean)}**. The most is {number(ratios[worst])} ({worst})."
    )
    return _summarised(summary, table)


def statements(rows):
    libraries, lines = [OURS, "NumPy", "CuPy", "PyTorch"], []
    for name, row in rows.items():
        verdict = ["", "", ""]
        rival_row = rows.get(row["rival_row"])
        times = [figure(rival_row, rival) for rival in row["rivals"]] if rival_row else []
        if row["limit"] and figure(row, OURS) and any(times):
            ratio = figure(row, OURS) / min(filter(None, times))
            target = f"{row['limit']} x {' or '.join(row['rivals'])}"
            target += f" on `{row['rival_row']}`" if rival_row is not row else ""
            verdict = [f"{ratio:.2f}", target, "yes" if ratio <= row["limit"] else "**no**"]
        lines.append([f"`{name}`", *_cells(row, libraries, 1e6 / row["turns"]), *verdict])
    return _table(["statement", *libraries, "ratio", "target", "met"], lines)


def workloads(rows):
    table = _against_cupy(rows, "workload", ["CuPy", "PyTorch", "NumPy"], 1e3)
    return _summarised(_mean_and_worst(rows), table)


def host(rows):
    details = [("code", lambda row: f"`{row['source']}`")]
    return _against_cupy(rows, "operation", ["CuPy", "NumPy"], 1e6, details)


def sparse(rows):
    lines = [
        [name, *_cells(row, [OURS, "CuPy"], 1e6 / row["turns"]), number(over_ours(row, "CuPy"))]
        for name, row in rows.items()
    ]
    return _table(["case", OURS, "CuPy", "CuPy / xp_cuda"], lines)


def pandas(rows):
    lines = [
        [name, *_cells(row, [OURS, "pandas"], 1e3), number(over_ours(row, "pandas"))]
        for name, row in rows.items()
    ]
    return _table(["frame", OURS, "pandas", "pandas / xp_cuda"], lines)


def _scipy_line(name, row, rate):
    """A function may take 1.25 of CuPy's time or 0.05 of SciPy's, and 1.5 of any floor."""
    peer, limit = ("CuPy", CLIFF) if "CuPy" in row["cells"] else ("NumPy", 0.05)
    floor, lead = rate and row.get("least_bytes", 0) / rate, over_ours(row, peer)
    met = lead and 1 / lead <= limit and not (floor and figure(row, OURS) > 1.5 * floor)
    return [
        *(
            f"`{name}`" if "(" in name else name,
            row["data"],
            number(floor * 1e3 if floor else None),
        ),
        *_cells(row, [OURS, "CuPy", "NumPy"], 1e3),
        *((number(1 / lead), "yes" if met else "**no**") if lead else ("", "")),
    ]


def scipy(rows):
    rows = dict(rows)
    copy = rows.pop("copy(a)", {"cells": {}})
    seconds = min(filter(None, (figure(copy, name) for name in copy["cells"])), default=None)
    rate, parts = seconds and copy["least_bytes"] / seconds, []
    for module in dict.fromkeys(row["module"] for row in rows.values()):
        own = {name: row for name, row in rows.items() if row["module"] == module}
        header = [module, "data", "floor", OURS, "CuPy", "SciPy", "ratio", "met"]
        lines = [_scipy_line(name, row, rate) for name, row in own.items()]
        parts.append(_summarised(_mean_and_worst(own), _table(header, lines, 2)))
    return "\n\n".join(parts)


def memory(rows):
    return _against_cupy(rows, "case", ["CuPy"], 2**-20)


def _without_copy(rows):
    """Return the other rows, and the best rate of the copy."""
    rows = dict(rows)
    copy = rows.pop("copy(a)")
    return rows, copy["least_bytes"] / min(filter(None, (figure(copy, n) for n in copy["cells"])))


def reductions(rows):
    rows, rate = _without_copy(rows)
    libraries, lines = [OURS, "CuPy", *COMPILERS[1:]], []
    for row in rows.values():
        ours, floor = figure(row, OURS), row["least_bytes"] / rate
        lead = over_ours(row, *COMPILERS)
        ratio = ours and ours / floor if row["relative_to"] == "floor" else lead and 1 / lead
        met = "" if not ratio else "yes" if ratio <= row["limit"] else "**no**"
        verdict = f"{ratio:.2f}" if ratio else "", f"{row['limit']} x {row['relative_to']}", met
        times = number(floor * 1e6 or None), *_cells(row, libraries, 1e6)
        lines.append([f"`{row['source']}`", row["data"], *times, *verdict])
    return _table(["case", "data", "floor", *libraries, "ratio", "target", "met"], lines, 2)


def operations(rows):
    rows, rate = _without_copy(rows)
    lines = []
    for name, row in rows.items():
        ours, floor, lead = figure(row, OURS), row["least_bytes"] / rate, over_ours(row, *EAGER)
        ratio = ours and ours / floor if row["relative_to"] == "floor" else lead and 1 / lead
        times = number(floor * 1e6 or None), *_cells(row, [OURS, *EAGER], 1e6)
        target = f"{row['limit']} x {row['relative_to']}"
        met = "yes" if ratio and ratio <= row["limit"] else "**no**"
        lines.append([f"`{name}`", *times, f"{ratio:.2f}" if ratio else "", target, met])
    met = sum(line[-1] == "yes" for line in lines)
    summary = f"The copy rate is {rate / 1e12:.2f} TB/s. {met} of {len(lines)} targets are met."
    header = ["case", "floor", OURS, *EAGER, "ratio", "target", "met"]
    return _summarised(summary, _table(header, lines))


def routines(rows):
    lines = []
    for row in rows.values():
        lead = over_ours(row, *EAGER)
        met = "yes" if lead and 1 / lead <= row["limit"] else "**no**"
        verdict = [f"{1 / lead:.2f}", str(row["limit"]), met] if lead else [""] * 3
        lines.append(
            [f"`{row['source']}`", row["data"], *_cells(row, [OURS, *EAGER], 1e6), *verdict]
        )
    return _table(["case", "data", OURS, *EAGER, "ratio", "target", "met"], lines, 2)


def compilers(rows):
    lines = [
        [f"`{name}`", *_cells(row, [OURS, *COMPILERS], 1e6), number(over_ours(row, *COMPILERS))]
        for name, row in rows.items()
    ]
    header = ["case", OURS, *[f"`{name}`" for name in COMPILERS], "best / xp_cuda"]
    return _table(header, lines)


def sweep(rows):
    slowdowns = {name: 1 / ratio for name, ratio in speedups(rows).items()}
    if not slowdowns:
        return "CuPy was not measured."
    cliffs = sorted((n for n in slowdowns if slowdowns[n] > CLIFF), key=slowdowns.get, reverse=True)
    missing = [name for name in rows if name not in slowdowns]
    summary = (
        f"Over {len(slowdowns)} cases, the median of our time over CuPy's is "
        f"**{statistics.median(slowdowns.values()):.2f}**. Cases over {CLIFF}: {len(cliffs)}."
    )
    if missing:
        summary += f" Further cases that could not be compared: {len(missing)}."
    lines = [
        [
            f"`{rows[name]['source']}`",
            rows[name]["data"],
            *_cells(rows[name], [OURS, "CuPy"], 1e6),
            number(slowdowns.get(name)),
        ]
        for name in cliffs + missing
    ]
    header = ["case", "first input", OURS, "CuPy", "xp_cuda / CuPy"]
    return _summarised(summary, _table(header, lines, 2)) if lines else summary


def startup(rows):
    rows = dict(rows)
    imports = rows.pop("import")["cells"]
    times = " and ".join(f"{seconds * 1e3:.0f} ms for {name}" for name, seconds in imports.items())
    lines = []
    for name, row in rows.items():
        calls = row["seconds"]
        slowest = max(calls, key=calls.get)
        seconds = row["initialisation"], statistics.median(calls.values()), calls[slowest]
        figures = [number(value * 1e3) for value in seconds]
        lines.append([name, str(row["compiles"]), *figures, f"`{slowest}`"])
    header = ["process", "compiles", "device start", "median call", "slowest call", "which is"]
    summary = f"After NumPy's, the import takes {times}."
    if "again" in (row := rows["full size, empty cache"]):
        summary += _first_calls(row["seconds"], row["again"])
    return _summarised(summary, _table(header, lines))


def _first_calls(first, again):
    opening, *others = first
    excess = {name: first[name] - again[name] for name in first}
    slow = [f"`{name}` ({number(excess[name] * 1e3)})" for name in others if excess[name] > 5e-3]
    return (
        f" At full size and from an empty cache, the process's first call takes "
        f"{number(excess[opening] * 1e3)} ms more than its second, where the target is 50. Of the "
        f"other {len(others)}, these take over 5 ms more: {', '.join(slow) or 'none'}."
    )


def unchanged(rows):
    pairs = {name: (row["cells"][OURS], row["cells"]["under run"]) for name, row in rows.items()}
    ratios = {name: under_run / changed for name, (changed, under_run) in pairs.items()}
    lines = [
        [name, *(number(seconds * 1e3) for seconds in pair), f"{ratios[name]:.2f}"]
        for name, pair in pairs.items()
    ]
    worst = max(ratios, key=ratios.get)
    summary = (
        f"The geometric mean of the ratio is {statistics.geometric_mean(ratios.values()):.2f}, and "
        f"the most is {ratios[worst]:.2f} ({worst})."
    )
    return _summarised(
        summary, _table(["program", "import changed", "under `run`", "ratio"], lines)
    )


def cold(rows):
    lines, excess, irregular = [], {}, []
    for name, row in rows.items():
        warm = {"cells": row["warm"]}
        pairs = [
            _cells(run, [library], 1e3)[0] for library in (OURS, "CuPy") for run in (row, warm)
        ]
        lines.append([name, *pairs, *_cells(row, ["NumPy"], 1e3)])
        if (first := figure(row, OURS)) and not row["is_irregular"]:
            excess[name] = max(first - figure(warm, OURS), 0)
        elif first and figure(warm, "CuPy"):
            irregular.append(f"{first / figure(warm, 'CuPy'):.2f} ({name})")
    sentences = []
    if excess:
        worst = max(excess, key=excess.get)
        sentences.append(
            f"A first run takes **{number(statistics.median(excess.values()) * 1e3)} ms** more "
            f"than a warm one in the median, and at most {number(excess[worst] * 1e3)} ({worst}). "
            "The targets are 300 and 1,000."
        )
    if irregular:
        ratios = " and ".join(irregular)
        sentences.append(f"Our first run over CuPy's warm one is {ratios}. The target is 1.")
    header = ["program", f"{OURS}, cold", "warm", "CuPy, cold", "warm", "NumPy"]
    return _summarised(" ".join(sentences), _table(header, lines))


def tiers(rows):
    lines = []
    for row in rows.values():
        ratio = over_ours(row, "interpreted")
        met = "yes" if ratio and ratio <= row["limit"] else "**no**"
        verdict = [f"{ratio:.2f}" if ratio else "", str(row["limit"]), met]
        times = _cells(row, [OURS, "interpreted"], 1e6)
        lines.append([f"`{row['source']}`", row["data"], *times, *verdict])
    return _table(["case", "data", "compiled", "interpreted", "ratio", "target", "met"], lines, 2)


def doubles(rows):
    def count(cell):
        return f"{cell:.1f}" if isinstance(cell, float) else _cell(cell, float)

    lines = [
        [row["group"], f"`{name}`", *[count(row["cells"].get(each)) for each in (OURS, "CuPy")]]
        for name, row in rows.items()
    ]
    spared = sum(line[2:] == ["0.0", "0.0"] for line in lines)
    within = sum(figure(row, OURS) is not None and figure(row, OURS) <= 2 for row in rows.values())
    summary = (
        f"Of {len(rows)} cases, **{within}** take at most 2. The table leaves out the {spared} in "
        "which neither library takes any."
    )
    shown = [line for line in lines if line[2:] != ["0.0", "0.0"]]
    return _summarised(summary, _table(["kind", "case", OURS, "CuPy"], shown, 2))


def _by_library(rows, convert):
    libraries = next(iter(rows.values()))["cells"]
    lines = [
        [name, *[_cell(row["cells"][name], convert(row)) for row in rows.values()]]
        for name in libraries
    ]
    return _table(["library", *rows], lines)


def graphs(rows):
    return _by_library(rows, lambda row: lambda seconds: seconds * 1e6 / row["kernels"])


def transfers(rows):
    return _by_library(rows, lambda row: lambda seconds: row["bytes"] / seconds / 1e9)


def _setting(results):
    machines = {}
    for name, section in results.items():
        names, versions = machines.setdefault(section["machine"], ([], {}))
        names.append(name)
        versions.update(dict.fromkeys(map(" ".join, section["versions"].items())))
    sentences = []
    for machine, (names, versions) in machines.items():
        scope = f" for {', '.join(names)}" if len(machines) > 1 else ""
        sentences.append(f"Hardware{scope}: {machine}. Versions: {', '.join(versions)}.")
    return textwrap.fill(" ".join(sentences), 100)


def blocks(results):
    """Return the text of each block that the results can fill, by the name in its marker."""
    makers = [programs, loops, statements, workloads, host, memory, operations, routines, sweep]
    makers += [compilers, reductions, startup, cold, unchanged, tiers, doubles, graphs, transfers]
    texts = {f.__name__: f(results[f.__name__]["rows"]) for f in makers if f.__name__ in results}
    on_one_page = dict(results)
    with_own_pages = {"sparse": sparse, "pandas": pandas} | dict.fromkeys(
        ["scipy", "dense", "functions", "solvers"], scipy
    )
    for name, maker in with_own_pages.items():
        if section := on_one_page.pop(name, None):
            texts[name] = f"{_setting({name: section})}\n\n{maker(section['rows'])}"
    return texts | {"setting": _setting(on_one_page)}
