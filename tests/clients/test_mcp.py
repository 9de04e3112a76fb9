"""Tests both transports of the Model Context Protocol with a real client."""

import asyncio
import os

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport


@pytest.fixture(params=["http", "stdio"])
def client(request, start_server):
    if request.param == "http":
        return Client(f"{start_server()}/mcp")
    binary = os.path.abspath(os.environ["GRADEBOX_BIN"])
    return Client(StdioTransport(binary, ["mcp"], env=dict(os.environ), keep_alive=False))


def test_a_client_lists_and_calls_the_tools(client):
    async def call_tools():
        async with client:
            assert [tool.name for tool in await client.list_tools()] == ["run", "interpreter"]
            result = await client.call_tool("run", {"source": "print(input())", "stdin": "42"})
            assert result.structured_content["stdout"] == "42\n"

            await client.call_tool("interpreter", {"source": "x = 6"})
            result = await client.call_tool("interpreter", {"source": "y"}, raise_on_error=False)
            assert result.is_error and "NameError" in result.content[0].text
            result = await client.call_tool("interpreter", {"source": "x * 7"})
            assert result.structured_content["value"] == "42"
            source = "type('A', (), {'_repr_png_': lambda self: b'PNG'})()"
            assert (await client.call_tool("interpreter", {"source": source})).content[
                1
            ].data == "UE5H"
            with pytest.raises(Exception, match="unknown field `code`"):
                await client.call_tool("interpreter", {"source": "", "code": ""})

    asyncio.run(call_tools())
