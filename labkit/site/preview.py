"""Serve a site on this computer, as a static host would."""

import os
import webbrowser
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from labkit.book.publishing import MANIFEST
from labkit.commandline import Refusal


class Handler(SimpleHTTPRequestHandler):
    # Windows may list scripts as plain text in its registry, and a browser would not run them.
    extensions_map = {
        ".css": "text/css",
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader has left the page
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    allow_reuse_address = os.name != "nt"  # there it would share a port that is in use
    request_queue_size = 128  # a page asks for some hundred files at once


def server_for(folder: Path, port: int = 0) -> Server:
    """A server on the loopback address, not yet serving. Port 0 means any that is free."""
    return Server(("127.0.0.1", port), partial(Handler, directory=folder))


def serve(site: Path, port: int, browser: bool) -> None:
    """Serve `site` until the user presses Ctrl+C."""
    if not (site / MANIFEST).is_file():
        raise Refusal(f'{site} holds no site. Build one with: labkit site "{site}"')
    try:
        server = server_for(site, port)
    except OSError as error:
        raise Refusal(f"Port {port} is not free. Name another with --port.") from error
    address = f"http://127.0.0.1:{server.server_port}/"
    print(f"Serving {site} at {address} until you press Ctrl+C.", flush=True)
    if browser:
        webbrowser.open(address)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()
