"""Kafka's own tool sets quotas, since librdkafka cannot."""

import subprocess
from contextlib import contextmanager

from tools.broker.jars import classpath
from tools.broker.node import QUICK_START


def set_producer_quota(bootstrap, client_id, bytes_a_second):
    """None removes it. Gives the command, which is still running."""
    change = ["--add-config", f"producer_byte_rate={bytes_a_second}"]
    if bytes_a_second is None:
        change = ["--delete-config", "producer_byte_rate"]
    java = ["java", *QUICK_START, "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
    tool = ["-cp", classpath(), "kafka.admin.ConfigCommand", "--bootstrap-server", bootstrap]
    entity = ["--entity-type", "clients", "--entity-name", client_id]
    return subprocess.Popen([*java, *tool, "--alter", *entity, *change], stdout=subprocess.DEVNULL)


@contextmanager
def producer_quota(bootstrap, client_id, bytes_a_second):
    assert set_producer_quota(bootstrap, client_id, bytes_a_second).wait() == 0
    try:
        yield
    finally:
        assert set_producer_quota(bootstrap, client_id, None).wait() == 0
