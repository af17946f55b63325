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


def stamp_of(requirements: Path) -> Path:
    return FOLDER / f"installed-{requirements.name}"


def contents_of(requirements: Path) -> str:
    """Its text, and that of the files which it takes in with `-r`."""
    text = requirements.read_text()
    included = [SCRIPTS / line.removeprefix("-r ") for line in text.splitlines() if line.startswith("-r ")]
    return text + "".join(map(contents_of, included))


def is_installed(requirements: Path) -> bool:
    stamp = stamp_of(requirements)
    return PYTHON.exists() and stamp.exists() and stamp.read_text() == contents_of(requirements)


def install(requirements: Path) -> None:
    """Install `requirements` into the local environment, unless it already has them."""
    if is_installed(requirements):
        return
    print(f"installing {requirements.name} into {FOLDER}", file=sys.stderr)
    try:
        if not (FOLDER / "bin" / "pip").exists():
            subprocess.run([sys.executable, "-m", "venv", str(FOLDER)], check=True)
        pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "-r", str(requirements)], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: cannot set up Python's packages ({error}); install those of {requirements} yourself")
    stamp_of(requirements).write_text(contents_of(requirements))


def ensure(packages: list[str]) -> None:
    """Go on if this Python has `packages`; otherwise start the script again in the local environment."""
    if all(importlib.util.find_spec(package) for package in packages):
        return
    # An environment that an earlier release made may lack only the newer packages.
    requirements = SCRIPTS / "requirements.txt"
    if Path(sys.prefix).resolve() == FOLDER.resolve() and is_installed(requirements):
        sys.exit(f"error: {FOLDER} lacks {' or '.join(packages)}; delete it and try again")
    install(requirements)
    os.execv(PYTHON, [str(PYTHON), *sys.argv])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        install(SCRIPTS / name)
