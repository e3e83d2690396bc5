"""sentopic as a user installs it."""

import shutil
import sysconfig
import zipfile
from pathlib import Path

from processes import command


def install_wheel(folder):
    """The Python of an environment with the wheel, and with this one's libraries but not its editable sentopic."""
    source, environment = folder / "source", folder / "environment"
    left_out = shutil.ignore_patterns(".*", "*.egg-info", "build", "demo", "out")
    shutil.copytree(Path(__file__).parents[2], source, symlinks=True, ignore=left_out)
    assert command("python", "-m", "build", "--wheel", "--no-isolation", source).returncode == 0
    assert command("python", "-m", "venv", "--without-pip", environment).returncode == 0
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(packages)
    shutil.rmtree(source)
    return environment / "bin/python"
