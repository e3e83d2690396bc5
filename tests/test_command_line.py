import csv
import io
import json
import os
import re
import shutil
import signal
import subprocess
import time
from itertools import count
from types import SimpleNamespace

import psutil
import pytest

from sentopic import Results
from sentopic.cli import main
from sentopic.flows import inspection

from installed import install_wheel
from newsroom import articles, articles_abroad, json_lines
from processes import command, program


@pytest.fixture
def sentopic(first_night, monkeypatch, capsys):
    monkeypatch.setenv("SENTOPIC_STORE", str(first_night[0] / "store"))
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def test_topics_lists_the_largest_first(sentopic):
    _, output, _ = sentopic("topics")
    sizes = [int(size) for size in re.findall(r"(?m)^ +\d+ +\D+(\d+)", output)]
    assert len(sizes) == 3
    assert sizes == sorted(sizes, reverse=True)
    assert "patient" in output


def test_json_is_one_array_of_plain_objects(sentopic):
    query = "SELECT min(day) AS day, sum(n_documents) AS n, 'nan'::DOUBLE AS x FROM topic_trends"
    assert json.loads(sentopic("sql", query, "--format", "json")[1]) == [{"day": "2024-03-01", "n": 61, "x": None}]
    assert json.loads(sentopic("sql", "FROM runs WHERE false", "--format", "json")[1]) == []


def test_article_text_stays_text(sentopic):
    query = "SELECT replace(title, '[', chr(27) || '[2J['), -1 AS n FROM documents WHERE source_id = 'mixed'"
    assert "=1+1  [2J[bold]" in sentopic("sql", query)[1]
    assert list(csv.reader(io.StringIO(sentopic("sql", query, "--format", "csv")[1])))[1] == [
        "'=1+1 \x1b[2J[bold]",
        "-1",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "SELECT nothing FROM documents"], "nothing"),
        (["topics", "--store", "nowhere"], "no published run"),
        (["run", "a.csv", "--topics", "0"], "'0' is not a value for topics"),
        (["sweep", "--topics", "4,x"], "'x' is not a value for topics"),
        (["sweep", "--plot", "absent/plot.png"], "existing folder"),
        (["sweep"], "no published run"),
        (["evaluate", "--models", "lda,nmf"], "'nmf' is not a value for model"),
        (["evaluate", "--models", "sentence-lda", "--topics", "auto,500"], "at most 100 topics"),
        (["evaluate", "--maps", "maps.txt"], "ending in .png"),
        (["run", "absent.csv"], "absent.csv does not exist"),
        (["inspect", "odd.csv", "--language", "klingon"], "'klingon' is not a language code"),
        (["run", "odd.csv"], "Its columns are 'id', 'prose'; name the right one with --text-column"),
    ],
)
@pytest.mark.slow
def test_a_mistake_gives_one_message_and_no_traceback(first_night, scheduler, tmp_path, arguments, message):
    (tmp_path / "odd.csv").write_text("id,prose\n1,Hello.\n")
    store = first_night[0] / "store" if arguments[0] == "sql" else "store"
    cluster = ["--scheduler", scheduler] if arguments[0] == "run" else []
    result = command("sentopic", *arguments, *cluster, cwd=tmp_path, env=os.environ | {"SENTOPIC_STORE": str(store)})
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_inspect_shows_what_a_run_would_read_and_starts_nothing(tmp_path):
    records = [record | {"summary": "In brief."} for record in articles(40)]
    (tmp_path / "a.jsonl").write_text(json_lines([*records, articles_abroad("fr")[0], {"text": ""}]))
    (tmp_path / "b.csv").write_text("date,text\n03/04/2024,Hello.\n")
    (tmp_path / "c.pdf").write_text("%PDF")
    code = "import sys; from sentopic.cli import main; main(['inspect', '.']); print(*sys.modules, file=sys.stderr)"
    result = command("python", "-c", code, cwd=tmp_path)
    for fact in (
        "Files: 2. Records: 42.",
        "other formats: 1",
        "Dates: 2024-03-01 to 2024-03-05. Undated: 1.",
        "Languages: en 40, fr 1.",
        "a.jsonl (records: 42): text = text, id = id, date = date, url = url",
        "b.csv: its dates, such as 03/04/2024",
        "1: no text, first in record 42",
        "1: its language, fr,",
        f"  {records[0]['text'].partition('.')[0]}.\n",
    ):
        assert fact in result.stdout
    assert not set(result.stderr.split()) & {"prefect", "dask", "mlflow", "sentence_transformers"}
    assert len(list(tmp_path.iterdir())) == 3


def test_inspect_says_when_it_has_sampled_and_what_a_store_has_seen(sentopic, first_night, tmp_path, monkeypatch):
    (tmp_path / "a.jsonl").write_text(json_lines(articles(5)))
    monkeypatch.setattr(inspection, "_SECONDS", 0.1)
    monkeypatch.setattr(inspection, "time", SimpleNamespace(monotonic=count(step=0.06).__next__))
    monkeypatch.setattr(inspection, "_LEAST_SECONDS_PER_FILE", 0)
    sources = str(tmp_path), str(first_night[0] / "news.jsonl")
    assert "This is a sample: files read in part 1" in sentopic("inspect", *sources)[1]
    report = json.loads(sentopic("inspect", *sources, "--all", "--format", "json")[1])
    assert (report["n_files_unchanged"], [file["n_records"] for file in report["files"]]) == (1, [5])


def processes_left_in(folder):
    return psutil.wait_procs([p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(folder)], 30)[1]


@pytest.mark.parametrize("ending", ["ctrl-c", "kill"])
@pytest.mark.slow
def test_a_run_that_is_stopped_ends_quietly_and_leaves_no_process(first_night, tmp_path, ending):
    variables = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    with subprocess.Popen(
        [program("sentopic"), "run", first_night[0] / "news.jsonl", "--store", "out"],
        cwd=tmp_path,
        env=variables | {"PREFECT_HOME": str(first_night[0] / "prefect")},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        assert any(line.startswith("encode") for line in process.stderr)
        time.sleep(1)  # into the task, which takes seconds to load its encoder
        if ending == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        errors = process.communicate(timeout=120)[1]
    assert not processes_left_in(tmp_path)
    if ending == "ctrl-c":
        assert (process.returncode, errors.splitlines()[-1]) == (130, "sentopic: interrupted.")
        assert "Traceback" not in errors


def test_queries_import_nothing_heavy(first_night):
    code = (
        "import sys; from sentopic.cli import main; main(['topics']); main(['sql', 'FROM runs']); print(*sys.modules)"
    )
    environment = os.environ | {"SENTOPIC_STORE": str(first_night[0] / "store")}
    imported = set(command("python", "-c", code, env=environment).stdout.split())
    assert "duckdb" in imported
    assert not imported & {"prefect", "dask", "mlflow", "torch", "spacy"}


@pytest.mark.slow
def test_a_built_wheel_runs_with_everything_embedded_and_leaves_nothing_behind(first_night, tmp_path):
    python, work = install_wheel(tmp_path), tmp_path / "work"
    [packages] = python.parents[1].glob("lib/*/site-packages")
    work.mkdir()
    shutil.copy(first_night[0] / "news.jsonl", work)
    (work / "script.py").write_text(  # with no main guard, as people write scripts
        "import sentopic\nprint(sentopic.__file__)\n"
        "print(sentopic.run('news.jsonl', 'out', topics=3).n_documents_added)"
    )
    variables = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    variables |= {"PREFECT_HOME": str(tmp_path / "prefect"), "SENTOPIC_HOME": str(tmp_path / "home")}
    result = subprocess.run([python, "script.py"], cwd=work, env=variables, capture_output=True, text=True, check=False)
    assert result.stdout.split() == [str(packages / "sentopic/__init__.py"), "62"], result.stderr
    assert {path.name for path in work.iterdir()} == {"news.jsonl", "script.py", "out"}
    assert not processes_left_in(work)
    # Another process, another cluster and the same seed: the same topics.
    query = "SELECT doc_id, sentence_index, topic_id FROM sentences ORDER BY ALL"
    assert Results(work / "out").sql(query) == Results(first_night[0] / "store").sql(query)
