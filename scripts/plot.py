#!/usr/bin/env python3
"""Draw the figures of a parsearch result folder, and write its tables and report.html."""

import sys

import environment

if __name__ == "__main__":
    environment.ensure(["jinja2", "matplotlib", "pandas", "pylatexenc"])
    # This needs the packages that were just ensured.
    from parsearch.command import main

    sys.exit(main())
