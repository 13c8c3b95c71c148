"""A real SMTP server on loopback, which can go down and come back."""

import socket
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller


class MailServer:
    def __init__(self):
        self.messages = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()

    def start(self):
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port)
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    @property
    def environment(self):
        return {"WEBCRAWL_MAIL_URL": f"smtp://127.0.0.1:{self.port}", "WEBCRAWL_MAIL_FROM": "webcrawl@example.com"}

    @property
    def bodies(self):
        return [message.get_body(("plain",)).get_content() for message in self.messages]
