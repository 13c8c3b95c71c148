"""pyftpdlib on loopback, serving one folder."""

import logging
import threading

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())


class FtpServer:
    def __init__(self, folder, password="", pem=None, without=(), most_connections=0, **settings):
        """With a `password`, the user is lin. `pem` has a key and a certificate, and makes TLS a must."""
        self.users = users = DummyAuthorizer()
        if password:
            users.add_user("lin", password, str(folder))
        else:
            users.add_anonymous(str(folder))
        self.commands = commands = []
        base = TLS_FTPHandler if pem else FTPHandler

        def pre_process_command(handler, line, command, argument):
            commands.append((command, argument))
            base.pre_process_command(handler, line, command, argument)

        known = {name: about for name, about in base.proto_cmds.items() if name not in without}
        settings |= {"authorizer": users, "auth_failed_timeout": 0, "proto_cmds": known}
        if pem:
            settings |= {"certfile": str(pem), "tls_control_required": True, "tls_data_required": True}
        handler = type("Handler", (base,), settings | {"pre_process_command": pre_process_command})
        self._server = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop())
        self._server.max_cons_per_ip = most_connections
        self.url = f"{'ftps' if pem else 'ftp'}://127.0.0.1:{self._server.address[1]}/"
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        while not self._stop.is_set():
            self._server.serve_forever(timeout=0.02, blocking=False, handle_exit=False)
        self._server.close_all()

    def sent(self, command):
        return [argument for name, argument in self.commands if name == command]

    def close(self):
        self._stop.set()
        self._thread.join()
