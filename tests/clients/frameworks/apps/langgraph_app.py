"""A LangGraph agent with a retriever, traced by OpenInference. Its argument is a person's decision."""

import sys

import story
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.documents import Document
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from openinference.instrumentation.langchain import LangChainInstrumentor
from tracing import send_spans_over_http

send_spans_over_http()
LangChainInstrumentor().instrument()

store = InMemoryVectorStore(OpenAIEmbeddings(check_embedding_ctx_length=False))
store.add_documents([Document(story.POLICY, metadata={"source": story.POLICY_PATH})])


@tool
def search_kb(query: str) -> str:
    """Searches the knowledge base."""
    return str(store.as_retriever().invoke(query)[0].page_content)


@tool
def refund(order: str) -> str:
    """Refunds an order."""
    return f"CANARY_RESULT refunded {order}"


agent = create_agent(
    ChatOpenAI(model=story.MODEL),
    tools=[search_kb, refund],
    system_prompt=story.SYSTEM,
    middleware=[HumanInTheLoopMiddleware({"refund": True})],
    checkpointer=InMemorySaver(),
    name="support",
)
config = {"configurable": {"thread_id": "thread-77"}, "metadata": {"user_id": story.END_USER}}
agent.invoke({"messages": [("user", story.PROMPT)]}, config)
agent.invoke(Command(resume={"decisions": [{"type": sys.argv[1]}]}), config)
