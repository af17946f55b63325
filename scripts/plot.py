#!/usr/bin/env python3
"""Draw the figures of a parsearch result folder, and write its tables and report.html."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from figures import environment


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that `parsearch run` wrote")
    parser.add_argument("--x", metavar="OPTION", default="threads", help="also draw against this swept option")
    parser.add_argument(
        "--compare",
        nargs=2,
        metavar="SEARCH",
        help="the two searches of the scatter plot, each as NAME or NAME@THREADS",
    )
    parser.add_argument("--run", metavar="RUN_ID", help="draw the trace of this run, and nothing else")
    arguments = parser.parse_args()
    environment.ensure(["matplotlib", "pandas"])

    # These need the packages that were just ensured.
    from figures import instances, report, results, shares, summary, tables, traces

    try:
        folder = results.Results(arguments.folder)
        if arguments.run:
            written = [picture.path for picture in traces.draw(folder, arguments.run)]
        else:
            option = arguments.x.replace("-", "_")
            swept = [] if option == "threads" else summary.draw(folder, option)
            pairs = instances.draw(folder, arguments.compare)
            pictures = swept + summary.draw(folder, "threads") + shares.draw(folder)
            pictures += pairs + traces.draw(folder, None)
            if not pictures:
                print("nothing to draw: no instance was solved", file=sys.stderr)
            written = [*(picture.path for picture in pictures), *tables.write(folder), report.write(folder, pictures)]
    except results.BadResults as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    for path in written:
        print(path)
    return 0


if __name__ == "__main__":
    sys.exit(main())
