"""A LangGraph agent that is resumed from a checkpoint before its payment, and still pays once.

export OPENAI_BASE_URL=... OPENAI_API_KEY=... PAYMENTS_URL=...
python examples/agent_with_langgraph.py MODEL "Charge ada 48.50 for order 17."
"""

import os
import sys

import httpx
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import mendgate

client = mendgate.Client()


@client.tool(key=["order_id"], one_request=True)
def charge(order_id: str, customer: str, cents: int) -> str:
    """Charge a customer for an order, and give the payment's id."""
    form = {"customer": customer, "amount": cents}
    headers = {"Idempotency-Key": mendgate.idempotency_key()}
    reply = httpx.post(os.environ["PAYMENTS_URL"], data=form, headers=headers)
    return reply.raise_for_status().json()["id"]


def tell_the_model(error: mendgate.Held | mendgate.ToolFailed) -> str:
    return str(error)


def main(model, goal):
    llm = ChatOpenAI(model=model).bind_tools([charge])
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [llm.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([charge], handle_tool_errors=tell_the_model))
    graph.add_edge(START, "model").add_edge("tools", "model")
    agent = graph.add_conditional_edges("model", tools_condition).compile(InMemorySaver())

    thread = {"configurable": {"thread_id": "1"}}
    print(agent.invoke({"messages": [("user", goal)]}, thread)["messages"][-1].text)
    # As after a crash between the payment and the next checkpoint: the tool's node runs again.
    before = next(state for state in agent.get_state_history(thread) if state.next == ("tools",))
    print(agent.invoke(None, before.config)["messages"][-1].text)


if __name__ == "__main__":
    with client:
        main(*sys.argv[1:])
