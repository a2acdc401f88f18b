"""The MCP server that an agent starts: it only joins its stdio to the socket named as argument.

For a Unix socket it runs under `python -IS`, many times over, and imports nothing that takes time.
"""

import _socket
import _thread
import sys

CHUNK = 1 << 16


def _send_input(link: _socket.socket) -> None:
    try:
        with open(0, "rb", buffering=0) as source:
            while data := source.read(CHUNK):
                link.sendall(data)
        link.shutdown(_socket.SHUT_WR)
    except OSError:
        pass  # the daemon has hung up, which the other direction sees too


def _dial(path: str) -> _socket.socket:
    if sys.platform != "win32" and sys.flags.no_site:
        link = _socket.socket(_socket.AF_UNIX)
        link.connect(path)
        return link
    from quarterdeck.system.dial import dial

    return dial(path) or sys.exit("The board cannot be reached.")


def main() -> None:
    try:
        link = _dial(sys.argv[1])
        _thread.start_new_thread(_send_input, (link,))
        while data := link.recv(CHUNK):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    except OSError as error:
        sys.exit(f"The board cannot be reached: {error.strerror}.")


if __name__ == "__main__":
    main()
