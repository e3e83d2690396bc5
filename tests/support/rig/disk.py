"""A small disk that can really be filled: a tmpfs in namespaces of its own, which take no privilege to make."""

import ctypes
import errno
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

_MOUNT = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo mounted && read -r _'


class Disk:
    def __init__(self, pid, mount):
        self.enter = partial(_enter, pid)  # a process that calls this finds the disk at `mount`
        self._outside = Path(f"/proc/{pid}/root{mount}")

    def copy_in(self, folder, name):
        shutil.copytree(folder, self._outside / name)

    def copy_out(self, name, folder):
        return shutil.copytree(self._outside / name, folder)

    def fill(self):
        with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
            (self._outside / "ballast").write_bytes(bytes(2**25))

    def make_room(self):
        (self._outside / "ballast").unlink()


@contextmanager
def small_disk(mount):
    if not shutil.which("unshare"):
        pytest.skip("needs Linux's unshare")
    mount.mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", _MOUNT, mount]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs user namespaces")
        yield Disk(holder.pid, mount)


def _enter(pid):
    for kind in ("user", "mnt"):
        with Path(f"/proc/{pid}/ns/{kind}").open() as namespace:
            assert ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0) == 0, ctypes.get_errno()
