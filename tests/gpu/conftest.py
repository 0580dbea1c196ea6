"""The fixtures of the end-to-end tests, for tests on real cards."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from e2e.conftest import (clock, clock_library, idle_scheduler, new_scheduler,  # noqa: E402,F401
                          users)
