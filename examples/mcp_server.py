"""An MCP server whose tool pays once, however often its clients call it.

PAYMENTS_URL=... python examples/mcp_server.py
"""

import os
from contextlib import contextmanager

import httpx
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

import mendgate

client, server = mendgate.Client(), MCPServer("payments")


@contextmanager
def telling_the_model():
    """The server hides the text of any exception but its own."""
    try:
        yield
    except (mendgate.Held, mendgate.ToolFailed) as error:
        raise ToolError(str(error)) from error


@server.tool()
@telling_the_model()
@client.tool(key=["order_id"], one_request=True)
def charge(order_id: str, customer: str, cents: int) -> str:
    """Charge a customer for an order, and give the payment's id."""
    form = {"customer": customer, "amount": cents}
    headers = {"Idempotency-Key": mendgate.idempotency_key()}
    reply = httpx.post(os.environ["PAYMENTS_URL"], data=form, headers=headers)
    return reply.raise_for_status().json()["id"]


if __name__ == "__main__":
    with client:
        server.run()
