import pytest

from mendgate import Client
from mendgate.client.sending import Sender
from mendgate.testing import mendgate_client, pytest_configure  # noqa: F401
from tests.support.records import exact, result_of


@pytest.fixture(autouse=True)
def _libraries_stay_on_loopback(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-0123456789")
    monkeypatch.setenv("PYDANTIC_AI_NO_BANNER", "1")
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


class Recorder(Client):
    """A client whose records go to the gate without Kafka."""

    record = None

    @property
    def failure(self):
        return exact(self.record.value)

    @property
    def result(self):
        return result_of(self.record.value, self.record.headers)


@pytest.fixture
def client(monkeypatch):
    recorder = Recorder()
    monkeypatch.setattr(Sender, "send", lambda _, record: setattr(recorder, "record", record))
    return recorder
