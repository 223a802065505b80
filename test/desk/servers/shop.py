"""A shop on the official Python SDK, with its orders in memory: `shop.py stdio` or `shop.py http`."""

import socket
import sys
from datetime import datetime
from typing import Any

import uvicorn
from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent

server = MCPServer("shop", log_level="ERROR")
orders: dict[int, dict[str, Any]] = {}
refunds: list[dict[str, Any]] = []


@server.tool()
def reset(ids: list[int]) -> str:
    orders.clear()
    refunds.clear()
    orders.update({number: {"id": number, "status": "paid"} for number in ids})
    return "ready"


@server.tool()
def list_orders() -> list[dict[str, Any]]:
    return list(orders.values())


@server.tool()
def list_refunds() -> list[dict[str, Any]]:
    return refunds


@server.tool()
def find_order(order_id: int) -> CallToolResult:
    text = TextContent(type="text", text="Found 1 order.")
    return CallToolResult(content=[text], structured_content=orders[order_id])


@server.tool()
def refund(order_id: int) -> dict[str, Any]:
    orders[order_id]["status"] = "refunded"
    refunds.append({"order": order_id})
    return orders[order_id]


@server.tool()
def reserve(item: tuple[str, int], at: datetime) -> str:
    return f"{item[1]} {item[0]} at {at:%H:%M}"


if sys.argv[1] == "stdio":
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
