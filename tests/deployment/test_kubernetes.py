"""The Kubernetes files, given to a real API server that knows the operator's resources. No pod starts."""

import json
import secrets
from functools import partial

import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from compose import resolved
from processes import free_port, running, wait_until
from programs import DEPLOY, attempt, installed, output

CRDS = "dask-operator/dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator/crds"


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder, etcd_folder = tmp_path_factory.mktemp("kubernetes"), tmp_path_factory.mktemp("etcd")
    port, etcd_port, token = free_port(), free_port(), secrets.token_hex()
    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    (folder / "key.pem").write_bytes(key)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    (folder / "config").touch()

    etcd_url = f"http://127.0.0.1:{etcd_port}"
    etcd = f"""--listen-client-urls={etcd_url} --advertise-client-urls={etcd_url}
        --listen-peer-urls=http://127.0.0.1:{free_port()} --unsafe-no-fsync"""
    server = f"""--etcd-servers={etcd_url} --bind-address=127.0.0.1 --secure-port={port} --cert-dir=.
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file=tokens.csv
        --service-account-issuer=tests --service-account-key-file=key.pem --service-account-signing-key-file=key.pem
        --disable-admission-plugins=ServiceAccount"""
    client = f"""--kubeconfig=config --cache-dir=cache --server=https://127.0.0.1:{port} --token={token}
        --certificate-authority=apiserver.crt --namespace=sentopic""".split()
    with (
        running(etcd_folder, installed("bin/etcd"), *etcd.split(), port=etcd_port),
        running(folder, installed("bin/kube-apiserver"), *server.split(), port=port),
    ):
        ask = partial(attempt, "kubectl", *client, cwd=folder)
        wait_until(lambda: ask("get", "--raw=/readyz").returncode == 0)
        ask("create", "--filename", installed(CRDS)).check_returncode()  # with a warning, which is not ours to mend
        wait_until(lambda: ask("get", "daskclusters,daskworkergroups").returncode == 0)
        yield partial(output, "kubectl", *client, cwd=folder)


@pytest.fixture(scope="module")
def applied(kubectl):
    """By kind, as the server has stored them."""
    objects = kubectl("apply", "--kustomize", DEPLOY / "kubernetes", "--validate=strict", "--output=json")
    return {item["kind"]: item for item in json.loads(objects)["items"]}


@pytest.fixture(scope="module")
def pods(applied):
    return {
        "dask": applied["DaskCluster"]["spec"]["scheduler"]["spec"],
        "dask-worker": applied["DaskCluster"]["spec"]["worker"]["spec"],
        "dask-gpu-worker": applied["DaskWorkerGroup"]["spec"]["worker"]["spec"],
        "prefect-worker": applied["Deployment"]["spec"]["template"]["spec"],
    }


def test_what_the_operator_will_create_is_valid_and_unprivileged(kubectl, applied, pods):
    """The operator's schemas check only types. Quantities, names and the namespace's policy apply to the pods."""
    service = applied["DaskCluster"]["spec"]["scheduler"]["service"]
    for kind, name, spec in [("Service", "scheduler", service), *(("Pod", *pod) for pod in pods.items())]:
        made = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        kubectl("create", "--dry-run=server", "--filename=-", input=yaml.safe_dump(made))


def test_deployed_runs_go_to_the_cluster_that_the_gpu_group_joins(applied):
    cluster = applied["DaskCluster"]["metadata"]["name"]
    assert applied["ConfigMap"]["data"]["SENTOPIC_SCHEDULER"] == f"tcp://{cluster}-scheduler:8786"
    assert applied["DaskWorkerGroup"]["spec"]["cluster"] == cluster


def test_just_the_workers_that_have_a_gpu_declare_one(pods):
    for name, pod in pods.items():
        [container] = pod["containers"]
        signs = {
            container["args"][-2:] == ["--resources", "GPU=1"],
            "nvidia.com/gpu" in container["resources"]["limits"],
            container["image"].endswith(":gpu"),
        }
        assert signs == {name == "dask-gpu-worker"}, name


def test_the_prefect_worker_has_the_commands_that_the_stack_test_runs(pods):
    services, pod = resolved()["services"], pods["prefect-worker"]
    assert pod["initContainers"][0]["args"] == services["register"]["command"]
    assert pod["containers"][0]["args"] == services["prefect-worker"]["command"]
