#!/usr/bin/env python3
"""Draw the figures of a parsearch result folder into its `figures` folder."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from figures import environment


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that `parsearch run` wrote")
    parser.add_argument("--x", metavar="OPTION", default="threads", help="the swept option on the x axis")
    parser.add_argument("--run", metavar="RUN_ID", help="draw the trace of this run, and nothing else")
    arguments = parser.parse_args()
    environment.ensure(["matplotlib", "pandas"])

    # These need the packages that were just ensured.
    from figures import results, scaling, sweep, traces

    try:
        folder = results.Results(arguments.folder)
        option = arguments.x.replace("-", "_")
        if arguments.run:
            written = traces.draw(folder, arguments.run)
        elif option == "threads":
            written = scaling.draw(folder) + traces.draw(folder, None)
        else:
            written = sweep.draw(folder, option)
    except results.BadResults as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    for path in written:
        print(path)
    if not written:
        print("nothing to draw: no instance was solved by every search", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
