"""A proxy on loopback that tunnels every CONNECT to one server on loopback, whatever host it names."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.tunnels.append((self.path, self.headers["Proxy-Authorization"]))
        self.send_response(200)
        self.end_headers()
        with socket.create_connection(("127.0.0.1", self.server.target_port)) as server, suppress(ConnectionError):
            other_end = {self.connection: server, server: self.connection}
            while data := (ready := select.select(other_end, [], [])[0][0]).recv(1 << 16):
                other_end[ready].sendall(data)

    def log_message(self, *_):
        pass


@contextmanager
def proxy_to(server):
    """Its `tunnels` are the hosts that were asked for, each with the login that came."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Tunnel) as proxy:
        proxy.target_port, proxy.tunnels, proxy.block_on_close = server.port, [], False
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
