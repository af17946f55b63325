import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "debug" / "parsearch"


@pytest.fixture
def experiment(tmp_path):
    """Runs a config with the real program, and gives its result folder."""

    def run(config):
        (tmp_path / "config.toml").write_text(config)
        subprocess.run([PROGRAM, "run", "config.toml", "--out", "out"], cwd=tmp_path, check=True, capture_output=True)
        return tmp_path / "out"

    return run
