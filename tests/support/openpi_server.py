"""A websocket server on loopback that behaves as openpi's does, with a given packer."""

import contextlib
import threading

from websockets.sync.server import serve


@contextlib.contextmanager
def openpi_server(infer, pack, unpack):
    """`infer` returns a reply, a text to send as an error, or None to stop the server."""

    def talk(connection):
        connection.send(pack({"model": "toy"}))
        for message in connection:
            reply = infer(unpack(message), connection.request.headers)
            if reply is None:
                server.socket.close()
                return
            connection.send(reply if isinstance(reply, str) else pack(reply))

    with serve(talk, "127.0.0.1", 0, compression=None, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
