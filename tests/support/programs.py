"""The deployment files, and the programs that `make programs` installs to check them."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "infra" / "deploy"
PROGRAMS = ROOT / ".programs"


def installed(path):
    if not (PROGRAMS / path).exists():
        pytest.fail(f"{PROGRAMS / path} is missing. Install it with: make programs", pytrace=False)
    return PROGRAMS / path


def attempt(name, *arguments, **options):
    command = [installed(f"bin/{name}"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)


def output(name, *arguments, **options):
    """Of a program that must succeed without a warning."""
    result = attempt(name, *arguments, **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout
