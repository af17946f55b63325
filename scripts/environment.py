"""A local Python environment with the plotting packages, made on first use."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
FOLDER = SCRIPTS / ".venv"
PYTHON = FOLDER / "bin" / "python"


def install(requirements: Path) -> None:
    """Install `requirements` into the local environment, unless it already has them."""
    stamp = FOLDER / f"installed-{requirements.name}"
    wanted = requirements.read_text()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"installing {requirements.name} into {FOLDER}", file=sys.stderr)
    try:
        if not (FOLDER / "bin" / "pip").exists():
            subprocess.run([sys.executable, "-m", "venv", str(FOLDER)], check=True)
        pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "-r", str(requirements)], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: cannot set up Python's packages ({error}); install those of {requirements} yourself")
    stamp.write_text(wanted)


def ensure(packages: list[str]) -> None:
    """Go on if this Python has `packages`; otherwise start the script again in the local environment."""
    if all(importlib.util.find_spec(package) for package in packages):
        return
    if Path(sys.prefix).resolve() == FOLDER.resolve():
        sys.exit(f"error: {FOLDER} lacks {' or '.join(packages)}; delete it and try again")
    install(SCRIPTS / "requirements.txt")
    os.execv(PYTHON, [str(PYTHON), *sys.argv])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        install(SCRIPTS / name)
