"""Measure the figures of docs/reference/figures.md. It prints Markdown tables."""

import argparse
import sys
from pathlib import Path

import earlier
import quality
import room
import runs
import stages
from measure import ROOT, Bench

PARTS = {part.__name__: part for module in (runs, stages, room, quality, earlier) for part in module.PARTS}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all of: {', '.join(PARTS)}")
    parser.add_argument("--repeats", type=int, default=2, help="the runs of which the cheapest counts")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the size of all inputs")
    parser.add_argument("--tiny", action="store_true", help="only show that all parts work; the figures mean nothing")
    parser.add_argument("--against", default="eb6c50b", help="the commit that the parts `earlier_…` compare with")
    parser.add_argument("--python", default=sys.executable, help="the one that runs the workflow")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="see corpus.py")
    parser.add_argument("--folder", type=Path, default=ROOT / "results" / "benchmarks", help="for inputs and runs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    bench = Bench(options)
    for name in options.parts or PARTS:
        print(f"## {name}\n\n{PARTS[name].__doc__}\n", flush=True)
        PARTS[name](bench)
    sys.exit("\n".join(bench.faults) or None)


if __name__ == "__main__":
    main()
