"""`sentopic serve`, with real processes and a real browser."""

import os
import signal
from urllib.parse import urlsplit

import psutil
import pytest
from mlflow import MlflowClient
from playwright.sync_api import expect

from sentopic import Results

from browser import chromium, fill_nightly_form, open_summary, run_form
from installed import install_wheel
from newsroom import articles, json_lines
from processes import command, free_port, wait_until
from served import serving


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One for all starts, which saves creating the databases again."""
    folder = tmp_path_factory.mktemp("serve")
    (folder / "news.jsonl").write_text(json_lines(articles(60)))
    return folder


class TestFromAWheelWithNoArguments:
    @pytest.fixture(scope="class")
    @classmethod
    def served(cls, folder, tmp_path_factory):
        with serving(folder, python=install_wheel(tmp_path_factory.mktemp("wheel"))) as served:
            yield served

    def test_a_user_fills_the_form_reads_the_summary_and_follows_it_to_mlflow(self, served, folder, scheduler):
        hosts = set()
        with chromium() as page:
            page.context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
            fill_nightly_form(page, served.prefect, folder / "news.jsonl", folder / "store", topics=4)
            page.get_by_role("tab", name="dmy").click()
            page.get_by_label("Seed").fill("7")
            page.get_by_label("Dask scheduler").fill(scheduler)
            run_form(page, served.prefect)
            expect(page.get_by_role("link", name="sentopic-progress")).to_contain_text("1 of 1 done")

            summary = open_summary(page)
            expect(summary).to_contain_text("Records read: 60. Added: 60")
            expect(summary.get_by_role("row")).to_have_count(1 + 4)
            [run] = Results(folder / "store").sql("FROM runs").to_pylist()
            summary.get_by_role("link", name="This run in MLflow").click()
            expect(page.get_by_text(run["mlflow_run_id"], exact=True)).to_be_visible()
            assert page.url.startswith(served.mlflow)
        assert hosts - {None} == {"127.0.0.1"}

        # What `sentopic run` opens when no server is named.
        embedded = MlflowClient(f"sqlite:///{folder}/home/mlflow.db")
        record = embedded.get_run(run["mlflow_run_id"])
        assert record.data.params.items() >= {"topics": "4", "seed": "7", "date_order": "dmy"}.items()
        artifacts = {file.path for file in embedded.list_artifacts(run["mlflow_run_id"])}
        assert artifacts == {"model", "report.html", "topics.json"}

    def test_nothing_is_scheduled_and_no_run_starts_without_a_store(self, served):
        assert [schedule["active"] for schedule in served.prefect.deployments()["nightly"]["schedules"]] == [False]
        assert "'store' is a required property" in served.prefect.start("relabel").text

    @pytest.mark.parametrize("address", ["relative/folder", "s3://key:secret@bucket/news"])
    def test_a_bad_address_never_becomes_a_parameter(self, served, address):
        assert served.prefect.start("nightly", sources=[address], store="/store").is_client_error
        assert served.prefect.start("nightly", sources=["/news"], store=address).is_client_error

    def test_only_this_machine_and_the_ui_itself_can_start_runs(self, served):
        sockets = [socket for process in served.family() for socket in process.net_connections()]
        assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        for origin, is_allowed in {served.prefect.url: True, "https://example.com": False}.items():
            headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
            assert served.prefect.request("OPTIONS", "flow_runs/", headers=headers).is_success == is_allowed

    def test_a_second_one_is_refused(self, served):
        result = command(
            "sentopic", "serve", "--port", free_port(), "--mlflow-port", free_port(), env=served.environment
        )
        assert (result.returncode, result.stderr.count("\n")) == (1, 1)
        assert "Another `sentopic serve` is using" in result.stderr


def test_sources_and_a_store_fill_the_forms_and_ctrl_c_stops_everything(folder):
    with serving(folder, "news.jsonl", "s3://news/{date}", "--store", "nights") as served:
        nightly = served.prefect.deployments()["nightly"]
        assert nightly["parameters"]["sources"] == [str(folder / "news.jsonl"), "s3://news/{date}"]
        assert nightly["parameters"]["store"] == str(folder / "nights")
        assert nightly["schedules"][0]["active"]
        family = served.family()
        os.killpg(served.process.pid, signal.SIGINT)
        assert served.process.wait() == 0
        assert not any(process.is_running() for process in family)
        assert "Traceback" not in served.process.stderr.read()


def test_a_signal_during_a_night_leaves_no_process_and_does_not_hold_up_the_next_night(folder, tmp_path):
    def interrupt_a_night(served, ending):
        run_id = served.prefect.start("nightly", sources=[f"{folder}/news.jsonl"], store=str(tmp_path)).json()["id"]
        wait_until(lambda: served.prefect.find("task_runs", flow_runs={"id": {"any_": [run_id]}}), seconds=600)
        family = served.family()
        served.process.send_signal(ending)
        served.process.wait()
        assert not psutil.wait_procs(family, 120)[1]
        return run_id

    with serving(folder) as served:
        run_id = interrupt_a_night(served, signal.SIGKILL)
    with serving(folder) as served:
        assert served.prefect.outcome(run_id)[0] == "Crashed"
        interrupt_a_night(served, signal.SIGTERM)
        assert served.process.returncode == 0
