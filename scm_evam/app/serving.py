"""The server, from its start to its end."""

import os
import signal
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path

import uvicorn
from shiny import App

from scm_evam.app import page
from scm_evam.app.guard import guarded
from scm_evam.model.errors import InputError, Parameter

_LOOPBACK = "127.0.0.1"


def serve_until_stopped(port: int, announce: Callable[[str], None]) -> None:
    """`announce` gets the address, once a browser can connect to it."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = f"cannot use port {port}: {os.strerror(error.errno or 0)}; choose another with "
        raise InputError(cause, Parameter("port")) from None
    app = App(page.layout(), page.serve, static_assets=Path(__file__).with_name("static"))
    # A ping that goes unanswered while the computer sleeps would end the tab's work.
    config = uvicorn.Config(
        guarded(app),
        lifespan="off",
        ws_ping_interval=None,
        log_level="warning",
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    if hasattr(signal, "SIGHUP"):  # The terminal was closed. Windows has no such signal.
        signal.signal(signal.SIGHUP, server.handle_exit)
    # Every upload, Shiny's own copy too, lies in one private folder that goes with the server.
    with listener, tempfile.TemporaryDirectory(prefix="scm-evam-") as scratch:
        usual, tempfile.tempdir = tempfile.tempdir, scratch
        try:
            announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}")
            server.run([listener])
        finally:
            tempfile.tempdir = usual
