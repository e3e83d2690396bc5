"""Two nights on the services of compose.yaml, run as plain processes."""

import json
import re
from urllib.parse import urlsplit

import httpx
import pytest
from distributed import Client, get_task_stream
from s3fs import S3FileSystem

from compose import PASSWORDS, Stack
from newsroom import articles, json_lines
from programs import output

NIGHTS = [articles(60), articles(15, start=60)]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("stack")).up() as stack:
        yield stack


@pytest.fixture(scope="module")
def s3(stack):
    endpoint = f"http://{stack.address('minio', 9000)}"
    return S3FileSystem(
        endpoint_url=endpoint, key="sentopic", secret=PASSWORDS["MINIO_PASSWORD"], use_listings_cache=False
    )


@pytest.fixture(scope="module")
def prefect(stack):
    login = ("sentopic", PASSWORDS["PREFECT_PASSWORD"])
    with httpx.Client(base_url=f"http://{stack.address('prefect', 4200)}", auth=login, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def nights(stack, s3):
    """Starts the deployment as it was registered, once a night. Returns each Dask task, and whether it had a GPU."""
    with Client(stack.address("dask", 8786), set_as_default=False) as dask, get_task_stream(dask) as stream:
        dask.wait_for_workers(2, timeout=180)
        workers = dask.scheduler_info()["workers"]
        for number, night in enumerate(NIGHTS):
            s3.pipe_file(f"news/incoming/{number}.jsonl", json_lines(night).encode())
            in_worker(stack, "prefect", "deployment", "run", "sentopic/nightly", "--watch", "--watch-interval=1")
    return [(task["key"].partition("-")[0], "GPU" in workers[task["worker"]]["resources"]) for task in stream.data]


def in_worker(stack, *command):
    result = stack.run("prefect-worker", *command)
    assert result.returncode == 0, result.stdout + result.stderr + stack.log("prefect-worker")
    return result.stdout


def sql(stack, query):
    return json.loads(in_worker(stack, "sentopic", "sql", "--format", "json", query))


@pytest.mark.usefixtures("nights")
def test_each_night_adds_its_articles_to_the_tables(stack, s3):
    added = sql(stack, "SELECT n_documents_added AS n FROM runs ORDER BY finished_at")
    assert [run["n"] for run in added] == [len(night) for night in NIGHTS]
    query = """SELECT count(*) AS n,
            count(DISTINCT (topic_id, metadata ->> 'subject')) = count(DISTINCT topic_id) AS one_subject_per_topic
        FROM sentences JOIN documents USING (doc_id) JOIN topics USING (topic_id)"""
    assert sql(stack, query) == [{"n": 8 * sum(map(len, NIGHTS)), "one_subject_per_topic": True}]
    assert s3.exists("news/topics/tables/_SUCCESS")


def test_encoding_and_training_go_to_the_gpu_worker(nights):
    heavy = [task for task in nights if task[0] in ("encode_shard", "train_model", "update_model")]
    assert heavy == [(name, True) for name in ("encode_shard", "train_model", "encode_shard", "update_model")]


@pytest.mark.usefixtures("nights")
def test_the_champion_loads_from_minio(stack, s3):
    script = """
import json, sys, mlflow
[model] = mlflow.search_registered_models()
champion = mlflow.pyfunc.load_model(f"models:/{model.name}@champion")
topics = champion.predict(sys.argv[1:]).topic_id.tolist()
print(json.dumps([mlflow.MlflowClient().get_model_version_by_alias(model.name, "champion").run_id, topics]))
"""
    article = NIGHTS[-1][0]
    run_id, topics = json.loads(in_worker(stack, "python", "-c", script, article["text"]))
    assert s3.glob(f"mlflow/*/{run_id}/artifacts/model/**/weights.safetensors")
    query = f"""SELECT topic_id FROM sentences JOIN documents USING (doc_id)
        WHERE source_id = '{article["id"]}' ORDER BY sentence_index"""
    assert topics == [row["topic_id"] for row in sql(stack, query)]


@pytest.mark.usefixtures("nights")
def test_the_summary_links_to_a_page_of_mlflow_that_works_in_a_browser(stack, prefect):
    summary = prefect.get("/api/artifacts/sentopic-summary/latest").json()
    server, run_id = re.search(r"\(<(http://[^/]+)/#/experiments/\d+/runs/(\w+)>\)", summary["data"]).groups()
    assert server == f"http://{stack.address('mlflow', 5000)}"

    # In containers, the link has this address instead.
    link = urlsplit(stack.services["prefect-worker"]["environment"]["MLFLOW_TRACKING_URI"])
    assert link.hostname.endswith(".localhost")
    assert [str(link.port)] == [port["published"] for port in stack.services["mlflow"]["ports"]]
    tag = {"run_id": run_id, "key": "seen", "value": "yes"}
    browser = {"Host": link.netloc, "Origin": link.geturl()}
    httpx.post(f"{server}/ajax-api/2.0/mlflow/runs/set-tag", json=tag, headers=browser, timeout=60).raise_for_status()


def test_prefect_serves_its_page_and_asks_for_the_password(prefect):
    assert "<html" in prefect.get("/").text
    assert prefect.post("/api/deployments/filter", auth=None).status_code == 401


def test_minio_lets_one_of_several_writers_create_a_file(stack):
    script = """
from concurrent.futures import ThreadPoolExecutor
from sentopic.infra.locations import create
with ThreadPoolExecutor(8) as pool:
    print({sum(pool.map(create, [f"s3://news/race/{n}"] * 8, [b"data"] * 8)) for n in range(20)})
"""
    assert in_worker(stack, "python", "-c", script) == "{1}\n"


@pytest.mark.usefixtures("nights")
def test_no_password_is_logged_or_recorded(stack, s3):
    places = {f"log of {name}": stack.log(name) for name in stack.services}
    for name in stack.services:
        places[f"commands of {name}"] = str([process.as_dict(["cmdline"]) for process in stack.family(name)])
    for database, sign in {"prefect": "s3://news/incoming", "mlflow": "encoder_revision"}.items():
        url = f"postgresql://sentopic@{stack.address('postgres', 5432)}/{database}"
        places[database] = output("pg_dump", url, env={"PGPASSWORD": PASSWORDS["POSTGRES_PASSWORD"]})
        assert sign in places[database]
    places |= {path: data.decode("latin-1") for path, data in s3.cat(s3.find("mlflow") + s3.find("news")).items()}
    # Escaping would change only a password's end.
    leaks = [(name, place) for name, word in PASSWORDS.items() for place, text in places.items() if word[:16] in text]
    assert leaks == []
