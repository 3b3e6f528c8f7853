"""The Python client, from the source tree."""

import sys

from harness import ROOT

SOURCE = ROOT / "client/python"
sys.path.insert(0, str(SOURCE))

import learnd  # noqa: E402

__all__ = ["SOURCE", "learnd"]
