"""What can be known of the images without building them."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from docker.utils import exclude_paths

from sentopic.infra.environment import disable_telemetry

from compose import image_environment
from programs import DEPLOY, ROOT, output


@pytest.mark.parametrize("dockerfile", ["Dockerfile", "minio/Dockerfile"])
def test_trivy_parses_the_dockerfile_and_finds_nothing(dockerfile, tmp_path):
    offline = ["--skip-check-update", "--skip-version-check", "--disable-telemetry", "--cache-dir", tmp_path]
    report = json.loads(output("trivy", "config", *offline, "--quiet", "--format=json", DEPLOY / dockerfile))
    [result] = report["Results"]  # a file that does not parse has none
    findings = {finding["Title"] for finding in result.get("Misconfigurations", [])}
    assert findings <= {"No HEALTHCHECK defined"}  # each service has its own


def test_the_image_turns_off_the_telemetry_that_sentopic_does(monkeypatch):
    monkeypatch.setattr(os, "environ", switches := {})
    disable_telemetry()
    assert switches.items() <= image_environment().items()


def test_the_build_context_makes_the_whole_package_and_holds_no_passwords(tmp_path):
    lines = (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines()
    context = exclude_paths(ROOT, [line for line in lines if not line.startswith("#")], "pyproject.toml")
    assert {"constraints.txt", "flows/prefect.yaml"} <= context
    assert not [path for path in context if path.startswith((".", "infra/deploy"))]

    for path in context:
        if (ROOT / path).is_file() or (ROOT / path).is_symlink():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, tmp_path / path, follow_symlinks=False)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", tmp_path], check=True)

    layers = ("core", "flows", "infra", "tasks")
    modules = {f"sentopic/{path.relative_to(ROOT)}" for layer in layers for path in (ROOT / layer).rglob("*.py")}
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert modules | {"sentopic/cli.py"} <= set(wheel.namelist())
