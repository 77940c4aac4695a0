"""For tests that need a broker of their own, whatever KAFKA_BOOTSTRAP names."""

import pytest

from tools.broker.jars import NoBrokerError, classpath


def skip_without_kafka():
    try:
        classpath()
    except NoBrokerError as error:
        pytest.skip(str(error).partition(", or set")[0] + ".")
