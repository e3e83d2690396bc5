"""What `sentopic serve` refuses before it starts anything. tests/deployment has the rest."""

import socket

import pytest

from sentopic import SentopicError
from sentopic.flows.prefill import from_environment
from sentopic.flows.serve import serve

from processes import free_port


@pytest.mark.parametrize(("option", "flag"), [("port", "--port"), ("mlflow_port", "--mlflow-port")])
def test_a_taken_port_is_named_with_its_option(option, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SentopicError, match=f"port {port}: address already in use. Choose another with {flag}"):
            serve(**{"port": free_port(), "mlflow_port": free_port(), option: port})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"port": 70_000}, "--port takes a number from 1 to 65535"),
        ({"port": 5000}, "--port and --mlflow-port must differ"),
        ({"sources": ["news"]}, "The sources need a store"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(SentopicError, match=message):
        serve(**options)


@pytest.mark.parametrize("variable", ["SENTOPIC_SOURCE", "SENTOPIC_STORE"])
@pytest.mark.parametrize(("address", "message"), [("news", "relative path"), ("s3://key:secret@news", "Give keys")])
def test_prefect_deploy_takes_no_relative_path_and_no_keys(variable, address, message):
    with pytest.raises(SentopicError, match=message):
        from_environment({"SENTOPIC_SOURCE": "/news", "SENTOPIC_STORE": "/topics", variable: address})


def test_the_forms_load_only_if_asked_to():
    assert from_environment({"SENTOPIC_DATABASE_URL": "/news.duckdb"})["SENTOPIC_LOAD"] is False
    assert from_environment({"SENTOPIC_LOAD": "true"})["SENTOPIC_LOAD"] is True
    with pytest.raises(SentopicError, match="is true or false") as refusal:
        from_environment({"SENTOPIC_LOAD": "postgresql://me:hunter2@127.0.0.1/news"})
    assert "hunter2" not in str(refusal.value)
