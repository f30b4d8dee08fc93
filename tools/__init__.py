"""What the Makefile runs to export the package and to build the site."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
