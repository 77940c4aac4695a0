"""An asyncio agent whose failed tool calls go to mendgate. The worker makes them again.

MENDGATE_REPAIRER_KIND=tool_call mendgate run --repairer examples.agent_loop:call_again
OPENAI_BASE_URL=... OPENAI_API_KEY=... python examples/agent_loop.py MODEL
"""

import asyncio
import itertools
import json
import sys

from openai import AsyncOpenAI

import mendgate

GOAL = "How many of item K-12 are in stock?"
PARAMETERS = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
TOOLS = [{"type": "function", "function": {"name": "stock", "parameters": PARAMETERS}}]
calls = itertools.count()


def stock(item):
    """A stand-in for a real service. It refuses the first call of each process."""
    if next(calls) == 0:
        raise ConnectionRefusedError("the warehouse is restarting")
    return {"item": item, "left": 41}


def call_again(task: mendgate.RepairTask):
    """Runs in the worker, after its backoff, with the arguments mended if they needed it."""
    return stock(**task.arguments)


async def run_tool(client, call):
    try:
        return stock(**json.loads(call.arguments))
    except Exception as error:
        ticket = await client.areport_call(
            call.name,
            error,
            arguments=call.arguments,
            parameters=PARAMETERS,
            intent=GOAL,
            idempotent=True,
        )
    outcome = await ticket.aoutcome()
    return outcome.value if outcome.status == "repaired" else {"error": outcome.detail}


async def main(model):
    messages = [{"role": "user", "content": GOAL}]
    async with AsyncOpenAI() as llm:
        with mendgate.Client() as client:
            for _ in range(5):
                reply = await llm.chat.completions.create(
                    model=model, messages=messages, tools=TOOLS
                )
                messages.append(message := reply.choices[0].message)
                if not message.tool_calls:
                    return message.content
                for call in message.tool_calls:
                    result = json.dumps(await run_tool(client, call.function), default=str)
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return "No answer after five turns."


if __name__ == "__main__":
    print(asyncio.run(main(sys.argv[1])))
