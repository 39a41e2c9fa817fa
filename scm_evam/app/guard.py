"""Any page that the user has open can send requests to this computer. Only our own get through."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scm_evam.workflow.bundles import MOST_BYTES

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if (status := _refusal(scope)) is None:
            await app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            advice = "Refused. Paste the app's address into the browser's address bar."
            await PlainTextResponse(advice, status)(scope, receive, send_with_headers)

    return guard


def _refusal(scope: Scope) -> int | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # Another site can point its own name at this computer, and Host then gives it away.
    is_local = re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host)
    is_own = headers.get("origin") in (None, f"http://{host}")
    is_asked_by_us = headers.get("sec-fetch-site") in (None, "none", "same-origin")
    if not (is_local and is_own and is_asked_by_us):
        return 403
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MOST_BYTES:
        return 413
    return None
