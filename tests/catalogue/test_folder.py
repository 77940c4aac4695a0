import json

import pytest
from pydantic import BaseModel, field_validator

from mendgate.catalogue.folder import FolderCatalogue
from mendgate.errors import MendgateError
from tests.support.records import INVOICE, outcome, output, result_of, verdict_on


class Payment(BaseModel):
    amount: int

    @field_validator("amount")
    @classmethod
    def _even(cls, amount):
        if amount % 2:
            raise ValueError("must be even")
        return amount


@pytest.fixture
def catalogue(tmp_path):
    (tmp_path / "order").mkdir()
    for name in ("invoice@9.json", "invoice@10.json", "order/1.json", "plain.schema.json"):
        (tmp_path / name).write_text(json.dumps(INVOICE, indent=1), "utf-8-sig", newline="\r\n")
    (tmp_path / "broken.json").write_text("{")
    return FolderCatalogue(tmp_path, {"payment@1": "tests.catalogue.test_folder:Payment"})


@pytest.mark.parametrize(
    ("reference", "version"),
    [
        ("invoice", "invoice@10"),
        ("invoice@9", "invoice@9"),
        ("order", "order@1"),
        ("plain", "plain"),
    ],
)
def test_a_name_means_its_latest_version(catalogue, reference, version):
    verdict = verdict_on(output(schema_ref=reference), catalogue=catalogue)
    assert verdict.result["route"] == "repaired"
    assert verdict.subject.schema_version.split()[0] == version


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("invoice@11", "SCHEMA_VERSION_MISMATCH"),
        ("broken", "INVALID_SCHEMA"),
        ("order/../plain", "UNKNOWN_SCHEMA"),
        ("tests.catalogue.test_folder:Payment", "UNKNOWN_SCHEMA"),
    ],
)
def test_unusable_references(catalogue, reference, reason):
    result = result_of(output(schema_ref=reference, risk="HIGH"), catalogue=catalogue)
    assert outcome(result) == ("dead-letter", reason)


def test_a_models_own_validators_run(catalogue):
    def result(amount):
        return result_of(output(f"{{amount: {amount}}}", schema_ref="payment"), catalogue=catalogue)

    assert result(4)["value"] == {"amount": 4}
    assert "must be even" in result(5)["decision"]["repair_instructions"]


def test_a_wrong_folder_or_model_is_refused_at_start(tmp_path):
    with pytest.raises(MendgateError, match="does not exist"):
        FolderCatalogue(tmp_path / "none")
    with pytest.raises(MendgateError, match="Cannot import"):
        FolderCatalogue(None, {"a": "no.such:Model"})


def test_an_empty_folder_is_not_taken_for_no_catalogue(tmp_path):
    result = result_of(output(schema_ref="invoice"), catalogue=FolderCatalogue(tmp_path))

    assert "the schema folder has no .json files" in result["decision"]["rationale"]
