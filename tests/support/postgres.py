"""A PostgreSQL server of its own, on loopback, for tests and benchmarks."""

import os
import secrets
import signal
import subprocess
import uuid
from contextlib import contextmanager

import psycopg

from processes import free_port, running, wait_until
from programs import installed

PASSWORD = f"secret-{secrets.token_hex(8)}"
# It refuses to run as root. In a user namespace of its own it is not, yet can reach the same files.
NOT_AS_ROOT = ["unshare", "--user"] if os.geteuid() == 0 else []


@contextmanager
def server(folder, is_durable=False):
    """Gives a function that makes a new database and returns its URL."""
    port = free_port()
    address = f"postgresql://sentopic:{PASSWORD}@127.0.0.1:{port}"

    def new_database():
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'test_{uuid.uuid4().hex}')}")
        return f"{address}/{name}"

    def is_ready():
        return subprocess.run([installed("bin/pg_isready"), "-qh", "127.0.0.1", "-p", str(port)]).returncode == 0

    (folder / "password").write_text(PASSWORD)
    options = [
        "--username",
        "sentopic",
        "--pwfile",
        "password",
        "--auth",
        "scram-sha-256",
        "--encoding",
        "UTF8",
        "--locale",
        "C",
        "--no-sync",
    ]
    subprocess.run(
        [*NOT_AS_ROOT, installed("bin/initdb"), "data", *options], cwd=folder, check=True, capture_output=True
    )
    listening = ["-h", "127.0.0.1", "-p", port, "-k", "", "-c", f"fsync={is_durable}"]
    with running(folder, *NOT_AS_ROOT, installed("bin/postgres"), "-D", "data", *listening, port=port) as process:
        wait_until(is_ready)
        try:
            yield new_database
        finally:
            process.send_signal(signal.SIGINT)  # unlike SIGTERM, this does not wait for clients
