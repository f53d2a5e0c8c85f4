"""A web server on loopback that refuses every request and keeps a list of them. It serves as a proxy, too."""

import contextlib
import http.server
import ssl
import threading

PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")


@contextlib.contextmanager
def recorder(tls_file=None):
    """Yields its port and the list. `tls_file` holds a key and its certificate."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def refuse(self):
            requests.append(f"{self.command} {self.path}")
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            # keystoneauth deadlocks on a 401 for its first GET, of the versions.
            self.send_error(404 if self.command == "GET" else 401)

        do_GET = do_POST = do_PUT = do_DELETE = do_CONNECT = refuse

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls_file:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(tls_file)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port, requests
        finally:
            server.shutdown()


def without_proxies(environment):
    return {name: value for name, value in environment.items() if not name.lower().endswith("_proxy")}
