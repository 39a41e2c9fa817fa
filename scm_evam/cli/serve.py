"""scm-evam app"""

import logging
import threading
import webbrowser
from importlib.util import find_spec
from typing import Annotated

import typer

from scm_evam.cli.terminal import say
from scm_evam.model.errors import InputError


def serve(
    port: Annotated[
        int,
        typer.Option(
            help="By default, any that is free.", metavar="N", min=0, max=65535, show_default=False
        ),
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Open the app in a web browser. It runs on this computer alone."""
    if find_spec("shiny") is None:
        raise InputError("the app needs Shiny: pip install 'scm-evam[app]'")
    from scm_evam.app.serving import serve_until_stopped

    def announce(address: str) -> None:
        say(f"The app is at {address}\nKeep this window open while you use it. Ctrl-C stops it.")
        if not no_browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    logging.getLogger("scm_evam").setLevel(logging.WARNING)  # The page says what was read.
    serve_until_stopped(port, announce)
