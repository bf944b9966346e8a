"""A TCP proxy on loopback that misbehaves when told to."""

import socket
import threading
from contextlib import suppress

# Long enough for the server to act on a request.
SECONDS_UNTIL_CUT = 0.5


class Link:
    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.client = client
        self.server = server
        self.losing_answers = False

    def cut(self) -> None:
        for end in (self.client, self.server):
            shut(end, socket.SHUT_RDWR)


def shut(end: socket.socket, how: int) -> None:
    with suppress(OSError):
        end.shutdown(how)


class Proxy:
    """One client's way to each server."""

    def __init__(self, servers: list[str]) -> None:
        self.links: set[Link] = set()
        self.flowing = threading.Event()
        self.flowing.set()
        self.marker: bytes | None = None
        self.marker_seen = threading.Event()
        self.listeners = [socket.create_server(("127.0.0.1", 0)) for _ in servers]
        self.addresses = ",".join(f"127.0.0.1:{each.getsockname()[1]}" for each in self.listeners)
        for listener, server in zip(self.listeners, servers, strict=True):
            threading.Thread(target=self.accept, args=(listener, server), daemon=True).start()

    def cut(self) -> bool:
        """Returns whether there was a connection."""
        links = self.links.copy()
        for link in links:
            link.cut()
        return bool(links)

    def half_close(self, toward_server: bool) -> bool:
        """One side reads the end of the stream, and the other is not told."""
        links = self.links.copy()
        for link in links:
            shut(link.server if toward_server else link.client, socket.SHUT_WR)
        return bool(links)

    def lose_answer(self, marker: bytes, seconds: float) -> bool:
        """The next request with the marker arrives, and its answer does not. Returns whether one came."""
        self.marker_seen.clear()
        self.marker = marker
        seen = self.marker_seen.wait(seconds)
        self.marker = None
        return seen

    def close(self) -> None:
        self.flowing.set()
        self.cut()
        for listener in self.listeners:
            shut(listener, socket.SHUT_RDWR)
            listener.close()

    def accept(self, listener: socket.socket, server: str) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=(listener.accept()[0], server), daemon=True).start()

    def serve(self, client: socket.socket, address: str) -> None:
        host, port = address.split(":")
        with client, suppress(OSError), socket.create_connection((host, int(port))) as server:
            link = Link(client, server)
            self.links.add(link)
            answers = threading.Thread(target=self.carry, args=(link, server, client), daemon=True)
            answers.start()
            self.carry(link, client, server)
            answers.join()
            self.links.remove(link)

    def carry(self, link: Link, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                self.flowing.wait()
                if source is link.client and (marker := self.marker) and marker in data:
                    link.losing_answers, self.marker = True, None
                    threading.Timer(SECONDS_UNTIL_CUT, link.cut).start()
                    self.marker_seen.set()
                if source is link.client or not link.losing_answers:
                    with suppress(BrokenPipeError):
                        sink.sendall(data)
        self.flowing.wait()
        shut(sink, socket.SHUT_WR)
