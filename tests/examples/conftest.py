from mendgate.testing import mendgate_client, pytest_configure  # noqa: F401
