import asyncio

import pytest

from mendgate.waiting import Stop


async def fail(error):
    raise error


@pytest.mark.parametrize("error", [SystemExit(3), TimeoutError("slow")])
def test_an_async_functions_own_exception_is_raised_and_the_loop_goes_on(error):
    with pytest.raises(type(error)) as raised:
        Stop(10).awaited(fail(error))
    assert raised.value is error
    assert Stop(10).awaited(asyncio.sleep(0, "next")) == "next"
