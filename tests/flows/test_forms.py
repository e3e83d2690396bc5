from pathlib import Path

import pytest
import yaml
from prefect.flows import load_flow_from_entrypoint

from sentopic import SentopicError
from sentopic.flows.run import run_flow

DEPLOYMENTS = yaml.safe_load((Path(__file__).parents[2] / "prefect.yaml").read_text())["deployments"]


@pytest.mark.parametrize("deployment", DEPLOYMENTS, ids=lambda deployment: deployment["name"])
def test_every_field_has_a_title_and_help_and_no_tab_is_named_after_a_type(deployment):
    schema = load_flow_from_entrypoint(deployment["entrypoint"]).parameters.model_dump()
    for form in [schema, *schema["definitions"].values()]:
        for name, field in form["properties"].items():
            if "$ref" not in field:
                assert field["title"][0].isupper(), name
                assert field["description"], name
                assert all("title" in tab for tab in field.get("items", field).get("anyOf", [])), name


@pytest.mark.usefixtures("prefect_server")
def test_a_relative_store_is_refused_because_it_would_vanish(tmp_path):
    with pytest.raises(SentopicError, match="'out' is a relative path"):
        run_flow([str(tmp_path)], "out")
