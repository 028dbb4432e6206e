"""`adaptation-explorer serve`."""

import socket
import threading
from contextlib import suppress
from itertools import chain

import click

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 5006
_SLOW_START_SECONDS = 5


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help=f"[default: {_USUAL_PORT}, or the next free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve(port: int | None, no_browser: bool) -> None:
    """Serve the app on this computer only."""
    port = _free_port(port)
    click.echo("Starting Adaptation Explorer…", err=True)
    excuse = "Still starting. The first start compiles the solvers, which takes about a minute."
    slow = threading.Timer(_SLOW_START_SECONDS, click.echo, [excuse], {"err": True})
    slow.daemon = True
    slow.start()
    # Imported here so that --help and a wrong option answer at once.
    from explorer.ui.server import start_server

    server = start_server(_LOOPBACK, port)
    slow.cancel()
    click.echo(f"Serving at http://localhost:{port}/ (Ctrl+C stops it)", err=True)
    if not no_browser:
        server.io_loop.add_callback(server.show, "/")
    with suppress(KeyboardInterrupt):
        server.io_loop.start()


def _free_port(wanted: int | None) -> int:
    failure = None
    for port in chain(range(_USUAL_PORT, _USUAL_PORT + 20), [0]) if wanted is None else [wanted]:
        try:
            with socket.create_server((_LOOPBACK, port)) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            failure = error.strerror
    raise click.BadParameter(f"port {wanted} cannot be used: {failure}. Choose another.", param_hint="--port")
