"""Both transports, with the SDK's own client."""

import asyncio
import re
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.product import ROOT
from tests.support.server import page

MANUAL = "<h1>The manual</h1>" + "".join(
    f'<h2 id="s{number}">Step {number}</h2>' + f"<p>Turn <a href='/x'>screw</a> {number} gently, then rest.</p>" * 30
    for number in range(60)
).replace("Step 41</h2>", "Step 41</h2><p>The kettle must be descaled every ninety days.</p>")


@pytest.fixture
def sites(product, serve):
    public, private = serve({"/": MANUAL}), serve({"/": page("The salaries of 2026", title="Pay")})
    product.run("crawl", public.url, "--public", "--name", "Manual")
    product.run("crawl", private.url, "--name", "Board")
    return public, private


async def answer_a_question(client, public):
    tools = (await client.list_tools()).tools
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
        ["search", "read", "sites"], True
    )
    found = await client.call_tool("search", {"query": "How often must the kettle be descaled?", "type": "html"})
    [result] = found.structured_content["results"]
    assert (result["url"], result["section"], "ninety days" in result["passage"]) == (
        public.url + "#s41",
        "Step 41",
        True,
    )
    assert (await client.call_tool("read", {"url": result["url"]})).content[0].text.startswith("## Step 41")
    parts, offset = [], "0"
    while offset:
        parts.append((await client.call_tool("read", {"url": public.url, "offset": int(offset)})).content[0].text)
        offset = "".join(re.findall(r"call `read` with offset=(\d+)", parts[-1]))
    assert (len(parts) > 3, "".join(parts).count("gently")) == (True, 1800)
    for name, bad in (
        ("search", {"query": "a", "since": "soon"}),
        ("search", {"query": "a", "site": "x"}),
        ("read", {"url": ""}),
    ):
        assert (await client.call_tool(name, bad)).is_error


async def sees_the_board(client, private):
    listed = (await client.call_tool("sites", {})).structured_content["sites"]
    found = (await client.call_tool("search", {"query": "salaries"})).structured_content["total"]
    read = await client.call_tool("read", {"url": private.url})
    [sees] = {"Board" in [site["name"] for site in listed], bool(found), "salaries" in read.content[0].text}
    return sees


def test_on_standard_input_with_no_server(product, sites):
    def started(*flags):
        return Client(
            StdioServerParameters(
                command=sys.executable, args=[str(ROOT / "manage.py"), "mcp", *flags], env=product.env
            )
        )

    async def session():
        async with started() as client:
            await answer_a_question(client, sites[0])
            assert await sees_the_board(client, sites[1])
        async with started("--public") as client:
            assert not await sees_the_board(client, sites[1])

    asyncio.run(session())


def test_over_http_with_a_tokens_permissions_or_else_in_public(product, sites):
    token = product.run("token").stdout.strip()
    product.serve()
    url = product.address + "/mcp"

    async def session():
        for mode in ("auto", "legacy"):
            async with Client(url, mode=mode) as client:
                await answer_a_question(client, sites[0])
                assert not await sees_the_board(client, sites[1])
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            assert await sees_the_board(client, sites[1])

    asyncio.run(session())
    assert httpx2.post(url, json={}, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert httpx2.post(url, json={"x": "a" * 200_000}).status_code == 413
