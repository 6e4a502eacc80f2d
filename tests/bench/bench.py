"""Runs the rows of every rows_*.py beside it, and prints one table of medians and targets."""

import argparse
import importlib
import json
import pathlib
import platform
import sys
import time

import rig


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=" ".join(rig.ROWS))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--short", action="store_true", help="brief loads, for tuning only")
    parser.add_argument("--profile", action="store_true", help="record the server with perf")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in rig.ROWS:
            parser.error(f"there is no row {name}; the rows are {' '.join(rig.ROWS)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def run_once(name, arguments):
    began = time.monotonic()
    with rig.Rig(name, arguments.short, arguments.profile) as bench:
        figures = rig.ROWS[name][0](bench)
    print(f"{name} ({time.monotonic() - began:.0f} s): "
          + "; ".join(f"{figure.label} {amount(figure.value)}" for figure in figures),
          file=sys.stderr)
    return figures


def amount(value):
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def summarize(name, same_figures):
    figure = same_figures[0]
    values = [each.value for each in same_figures]
    value = figure.over_runs(values)
    target, holds = "", True
    if figure.at_most is not None:
        target, holds = f"at most {amount(figure.at_most)}", value <= figure.at_most
    if figure.at_least is not None:
        target, holds = f"at least {amount(figure.at_least)}", value >= figure.at_least
    return {"row": name, "figure": figure.label, "value": value, "unit": figure.unit,
            "runs": values, "target": target, "holds": holds}


def print_table(lines):
    table = [["Row", "Figure", "Result", "Range of runs", "Target", "Met"]]
    for line in lines:
        table.append([line["row"], line["figure"], f"{amount(line['value'])} {line['unit']}",
                      f"{amount(min(line['runs']))} to {amount(max(line['runs']))}",
                      line["target"], line["target"] and ("yes" if line["holds"] else "NO")])
    widths = [max(map(len, column)) for column in zip(*table)]
    table.insert(1, ["-" * width for width in widths])
    for cells in table:
        print("| " + " | ".join(map(str.ljust, cells, widths)) + " |")


def describe_machine():
    cpuinfo = pathlib.Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(": ")[1] for line in cpuinfo if line.startswith("model name")]
    return f"{models[0] if models else platform.machine()}, Linux {platform.release()}"


def main():
    for path in sorted(pathlib.Path(__file__).parent.glob("rows_*.py")):
        importlib.import_module(path.stem)
    arguments = parse_arguments()
    if rig.SERVER_CPU == rig.LOAD_CPU:
        sys.exit("The benchmark needs two cores: one for the server and one for the load.")
    lines, broken = [], []
    for name in arguments.rows or [name for name, (_, usual) in rig.ROWS.items() if usual]:
        try:
            runs = [run_once(name, arguments) for _ in range(arguments.runs)]
        except Exception as error:  # The other rows' minutes should not be lost with this one.
            print(f"{name} could not be run: {error!r}", file=sys.stderr)
            broken.append(name)
            continue
        lines += [summarize(name, same_figures) for same_figures in zip(*runs)]
    print(f"\n{describe_machine()}. Server on core {rig.SERVER_CPU}, load on core {rig.LOAD_CPU}. "
          f"Medians of {arguments.runs} {'short ' * arguments.short}runs.\n")
    print_table(lines)
    (rig.BUILD / "bench/results.json").write_text(json.dumps(lines, indent=1))
    if broken:
        sys.exit(f"Could not run: {' '.join(broken)}")
    if not all(line["holds"] for line in lines):
        sys.exit("Some targets were not met.")


if __name__ == "__main__":
    main()
