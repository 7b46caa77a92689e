"""The lab's web server: the page's files, and a WebSocket for each tab."""

import asyncio
import errno
import gc
import os
import socket
from collections.abc import Callable
from pathlib import Path

from aiohttp import WSMsgType, web

from maze_gym import InputError

from .desk import Opening
from .guards import add_headers, only_our_page
from .tabs import MAX_TABS, Tabs
from .worlds import MAX_FILE_BYTES

MAX_MESSAGE_BYTES = MAX_FILE_BYTES * 3 // 2  # A file grows by a third in base 64.
MAX_REQUESTS_A_SECOND = 200  # Of one page. Any more wait their turn.
NO_ROOM = 4000  # A closing code of our own, for which the page shows our reason.

_PAGE = Path(__file__).with_name("page")
# Windows takes these from its registry, which may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def listen(ports: range) -> socket.socket:
    """On loopback, at the first of these ports that is free."""
    for port in ports:
        try:
            return socket.create_server(("127.0.0.1", port))
        except OSError as error:
            # Windows says that it is not allowed to take a port that is reserved.
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
            reason = os.strerror(error.errno).lower()
    raise InputError(f"cannot listen on port {port}: {reason}; give another --port, or 0 for any")


def application(opening: Opening) -> web.Application:
    tabs = Tabs(opening)
    # A request can only choose among these, so it never names a path.
    files = {
        f"/{path.relative_to(_PAGE).as_posix()}": path
        for path in _PAGE.rglob("*")
        if path.suffix in _TYPES
    }
    files["/"] = files["/index.html"]

    async def send_file(request: web.Request) -> web.Response:
        path = files[request.path]
        kind = _TYPES[path.suffix]
        return web.Response(body=path.read_bytes(), content_type=kind, charset="utf-8")

    async def converse(request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        await page.prepare(request)
        if (tab := tabs.enter(request.query.get("tab", ""))) is None:
            reason = f"The lab has room for {MAX_TABS} tabs. Close one, and try again."
            await page.close(code=NO_ROOM, message=reason.encode())
            return page
        try:
            async for message in page:
                if message.type is not WSMsgType.TEXT:
                    break
                pace = asyncio.create_task(asyncio.sleep(1 / MAX_REQUESTS_A_SECOND))
                await page.send_bytes(await tab.answer(message.data))
                await pace
        except ConnectionError:
            pass  # The page went while its answer was being made.
        finally:
            tabs.leave(tab)
        return page

    app = web.Application(middlewares=[only_our_page])
    app.on_response_prepare.append(add_headers)
    app.add_routes([web.get("/socket", converse), *(web.get(name, send_file) for name in files)])
    return app


def serve(opening: Opening, listener: socket.socket, when_ready: Callable[[], None]) -> None:
    """Until Ctrl-C."""
    # Our other commands are short, and put off collecting garbage. This one may run for hours.
    gc.freeze()
    gc.set_threshold(5000)

    async def run() -> None:
        runner = web.AppRunner(application(opening), access_log=None, shutdown_timeout=0.05)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            when_ready()
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()

    asyncio.run(run())
