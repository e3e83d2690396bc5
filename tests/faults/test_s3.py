"""S3 that fails, stalls or has more objects than fit one listing."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle

import pytest
from rig import checks
from rig.s3_proxy import s3_proxy

from sentopic.infra.locations import filesystem
from sentopic.infra.store import Store, manifest_path

from newsroom import articles, json_lines
from queries import rows


@pytest.fixture
def night(jobs, bench, bucket):
    """With the store and the source on S3."""
    bench.store, s3 = f"{bucket}/store", filesystem(bucket)
    s3.put(str(jobs[0].store), bench.store, recursive=True)
    s3.put(str(jobs[1].arguments[1]), f"{bucket}/in/night.jsonl")
    return jobs[1]._replace(arguments=("run", f"{bucket}/in/*.jsonl"))


@pytest.fixture
def proxy(bench, s3_server):
    with s3_proxy() as proxy:
        bench.environment = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{proxy.server_port}"}
        bench.constants = {"sentopic.infra.s3.S3.read_timeout": 3}
        yield proxy


def test_passing_faults_and_a_lost_answer_to_the_commit_go_unnoticed(bench, night, proxy):
    def choose_fault(request):
        if re.match("PUT .*/manifests/", request):
            commits.append(request)
            return "lost answer" if len(commits) == 1 else None
        return None if next(numbers) % 40 else next(faults)

    commits, numbers = [], count(1)
    faults = cycle(["InternalError", "SlowDown", "hang-up", "lost answer", "half a body", "silence"])
    proxy.choose_fault = choose_fault
    ending = bench.run(*night.arguments)
    assert checks.messages(ending) == []
    checks.assert_finished(ending, bench.store, night.after)
    assert len(commits) > 1
    assert next(numbers) > 6 * 40
    assert not filesystem(bench.store).find(f"{bench.store}/staging")


# Each begins at a request, and lasts until the command has ended.
OUTAGES = [
    (r"GET .*prefix=in/", "InternalError"),  # which must not pass for a folder with no new file
    (r"GET .*/night\.jsonl", "hang-up"),
    (r"GET .*/staging/.* range", "half a body"),  # within DuckDB
    (r"PUT .*/sentences/", "SlowDown"),
    (r"PUT .*/manifests/", "lost answer"),
    (r"PUT .*/tables/sentences/", "silence"),
]


def test_an_outage_ends_the_run_with_one_message_and_the_same_command_finishes(bench, night, proxy):
    def choose_fault(request):
        nonlocal is_down
        is_down = is_down or bool(start and re.match(start, request))
        if not is_down and request.startswith("PUT") and re.search("/files/(segments|embeddings)/", request):
            made[request] += 1
        return fault if is_down else None

    proxy.choose_fault, made = choose_fault, Counter()
    bench.environment["AWS_MAX_ATTEMPTS"] = "1"
    for start, fault in OUTAGES:  # noqa: B007
        is_down = False
        checks.assert_fails(bench.run(*night.arguments), r"S3 failed on s3://test-\w+/.*run the same command")
        assert is_down
        checks.assert_whole(bench.store, night.before, night.after)
    start, is_down = None, False
    checks.assert_finished(bench.run(*night.arguments), bench.store, night.after)
    assert set(made.values()) == {1}


@pytest.mark.parametrize(("fault", "message"), [("AccessDenied", "S3 refused"), ("hang-up", "S3 failed on")])
def test_a_query_names_the_object_that_it_cannot_read_and_no_password(bench, night, proxy, fault, message):
    proxy.choose_fault = lambda request: fault if "/files/documents/" in request else None
    bench.environment["AWS_MAX_ATTEMPTS"] = "1"
    checks.assert_fails(bench.run("sql", "FROM documents"), f"{message} {bench.store}/files/documents/")


def test_a_source_that_is_refused_costs_no_other(bench, night, proxy, bucket):
    filesystem(bucket).pipe_file(f"{bucket}/in/closed.jsonl", b"{}")
    proxy.choose_fault = lambda request: "AccessDenied" if "closed.jsonl" in request else None
    assert "closed.jsonl: its storage failed (S3 refused" in bench.run(*night.arguments).errors
    assert checks.tables(bench.store) == night.after


def test_more_objects_than_fit_one_listing(bench, night, bucket):
    store, numbers = Store(bench.store), range(2, 1003)
    head = store.head()
    objects = {}
    for number, record in zip(numbers, articles(len(numbers), start=1000), strict=True):
        objects |= {
            f"{bucket}/many/{number}.jsonl": json_lines([record | {"text": record["text"].partition(".")[0]}]),
            store.address(manifest_path(number)): head.model_copy(update={"number": number}).model_dump_json(),
        }
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(filesystem(bucket).pipe_file, objects, map(str.encode, objects.values())))
    bench.constants = {"sentopic.core.records.packing._SMALLEST_SHARD": 10**6}

    assert bench.run("run", f"{bucket}/many").status == 0
    assert store.head().number == numbers[-1] + 1
    added = "SELECT count(*), count(DISTINCT source_id) FROM documents WHERE source_file LIKE '%/many/%'"
    assert rows(bench.store, added) == [(1001, 1001)]
    assert checks.mirror_is_marked(bench.store)
    assert "No new or changed file" in bench.run("run", f"{bucket}/many/*.jsonl").output
