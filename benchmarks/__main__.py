"""Time every feature beside its peer: python -m benchmarks [AREA ...]"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Options

AREAS = sorted(path.stem.removeprefix("time_") for path in Path(__file__).parent.glob("time_*.py"))


def seconds(value):
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def line(row):
    if row.theirs is None:
        peer, speedup = "", ""
        target = "" if row.target is None else seconds(row.target)
        missed = row.target is not None and row.ours > row.target
    else:
        peer, speedup = f"{row.peer}: {seconds(row.theirs)}", f"{row.theirs / row.ours:.1f}x"
        target = "" if row.target is None else f"{row.target:.2g}x"
        missed = row.target is not None and row.theirs / row.ours < row.target
    notes = ["**answers differ**" * (not row.agrees), "**missed**" * missed, row.note]
    cells = [row.work, seconds(row.ours), peer, speedup, target, "; ".join(filter(None, notes))]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}")
    parser.add_argument("--quick", action="store_true", help="leave out the largest inputs")
    parser.add_argument("--outside", type=Path, help="folder with a3.data.gz")
    parser.add_argument("--seed", type=int, default=0, help="draws the library's tables")
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(AREAS):
        parser.error(f"unknown area: {', '.join(unknown)}")
    agreed = True
    for area in arguments.areas or AREAS:
        print(f"\n### {area}\n\n| Work | labkit | Peer | Speed-up | Target | Notes |")
        print("|---|---|---|---|---|---|")
        module = import_module(f"benchmarks.time_{area}")
        for row in module.rows(Options(arguments.outside, arguments.quick, arguments.seed)):
            print(line(row), flush=True)
            agreed &= bool(row.agrees)
    sys.exit(0 if agreed else 1)


if __name__ == "__main__":
    main()
