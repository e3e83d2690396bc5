"""The Compose file, as Compose itself resolves it."""

import re

import pytest

from compose import CONFIG, PASSWORDS, resolved
from programs import DEPLOY, attempt, output


@pytest.fixture(scope="module")
def services():
    return resolved()["services"]


@pytest.mark.parametrize("password", PASSWORDS)
def test_no_password_has_a_default(password):
    result = attempt("docker-compose", *CONFIG, env=PASSWORDS | {password: ""})
    assert result.returncode != 0
    assert f"{password} is missing a value: set it in infra/deploy/.env" in result.stderr


def test_only_the_pages_and_s3_are_published_and_only_on_loopback(services):
    published = {(name, port.get("host_ip")) for name, service in services.items() for port in service.get("ports", [])}
    assert published == {(name, "127.0.0.1") for name in ("minio", "mlflow", "prefect")}


def test_every_service_that_stays_is_checked_and_restarted(services):
    for name in services.keys() - {"buckets", "register"}:
        assert services[name]["restart"] == "unless-stopped", name
        assert services[name]["healthcheck"]["test"], name


def test_the_images_hold_the_servers_that_the_tests_run(services):
    assert output("postgres", "--version").split()[-1].split(".")[0] == services["postgres"]["image"].split(":")[1]
    release = re.search(r"minio-server=(\S+)", (DEPLOY / "minio" / "Dockerfile").read_text())[1]
    assert re.sub(r"\D", "", release) in re.sub(r"\D", "", output("minio", "--version"))
