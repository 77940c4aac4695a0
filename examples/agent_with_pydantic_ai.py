"""A pydantic-ai agent that pays once. A refusal is a retry prompt, and a held call is deferred.

export OPENAI_BASE_URL=... OPENAI_API_KEY=... PAYMENTS_URL=...
python examples/agent_with_pydantic_ai.py MODEL "Charge ada 48.50 for order 17."
"""

import os
import sys
import time

import httpx
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, ModelRetry
from pydantic_ai.capabilities import Hooks

import mendgate

client = mendgate.Client()


@client.tool(key=["order_id"], one_request=True)
def charge(order_id: str, customer: str, cents: int) -> str:
    """Charge a customer for an order, and give the payment's id."""
    form = {"customer": customer, "amount": cents}
    headers = {"Idempotency-Key": mendgate.idempotency_key()}
    reply = httpx.post(os.environ["PAYMENTS_URL"], data=form, headers=headers)
    return reply.raise_for_status().json()["id"]


def tell_the_agent(_context, *, error, **_):
    if isinstance(error, mendgate.Held):
        raise ApprovalRequired({"ticket": str(error.ticket)})
    raise ModelRetry(str(error)) if isinstance(error, mendgate.ToolFailed) else error


def main(model, goal):
    agent = Agent(
        f"openai-chat:{model}",
        tools=[charge],
        output_type=[str, DeferredToolRequests],
        capabilities=[Hooks(tool_execute_error=tell_the_agent)],
    )
    run = agent.run_sync(goal)
    # Resuming only asks the guard again, which holds the call until a reviewer has decided.
    while isinstance(run.output, DeferredToolRequests):
        print("Under review:", *(held["ticket"] for held in run.output.metadata.values()))
        time.sleep(2)
        again = run.output.build_results(approve_all=True)
        run = agent.run_sync(message_history=run.all_messages(), deferred_tool_results=again)
    return run.output


if __name__ == "__main__":
    with client:
        print(main(*sys.argv[1:]))
