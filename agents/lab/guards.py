"""Keep other sites out. Any page in the user's browser can send requests to a local port."""

from aiohttp import web
from aiohttp.typedefs import Handler

_OWN_NAMES = "127.0.0.1", "localhost"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # Or an upgrade would meet the old page.
}


@web.middleware
async def only_our_page(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A site that points its own name at 127.0.0.1 still sends that name as the host.

    The host's port may be any, as it is at the near end of an SSH tunnel.
    """
    host = request.headers.get("Host", "").lower()
    name, _, port = host.partition(":")
    if name not in _OWN_NAMES or not (port or "80").isdecimal():
        raise web.HTTPForbidden(text="The lab answers only as 127.0.0.1 or localhost.")
    # Browsers leave the origin out when a link is followed, but never for a WebSocket.
    origin = request.headers.get("Origin")
    if origin != f"http://{host}" and (origin is not None or "Upgrade" in request.headers):
        raise web.HTTPForbidden(text="The lab answers only its own page.")
    return await handler(request)


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
