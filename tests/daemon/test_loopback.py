"""The way in that Windows has: a loopback port, with its secrets in a private file."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from quarterdeck.protocol import commands
from quarterdeck.system.dial import SECRET_BYTES, dial
from quarterdeck.system.paths import LOOPBACK_VARIABLE
from tests.board.conftest import crew  # noqa: F401
from tests.support.world import QD


async def test_clients_agents_and_the_board_work_by_port(world, crew, monkeypatch):  # noqa: F811
    monkeypatch.setenv(LOOPBACK_VARIABLE, "1")
    task, agent = crew.start()
    address = Path(world.home.socket)
    assert address.is_file() and address.stat().st_mode & 0o077 == 0
    async with agent.tools() as call:
        assert (await call.client.list_tools()).tools
    agent.finish()
    assert world.wait(task).answer == "Done"

    port = int.from_bytes(address.read_bytes()[-2:])
    with socket.create_connection(("127.0.0.1", port)) as stranger, suppress(ConnectionError):
        stranger.sendall(bytes(SECRET_BYTES))
        assert stranger.recv(1) == b""

    world.run(f"$ QUARTERDECK_HOME={world.home.root} {QD} pause 2> refusal || true")
    assert "may not use" in world.qd("diff", 2).stdout
    world.kill_daemon()
    assert not world.call(commands.GetStatus()).paused


def test_whoever_took_a_dead_daemons_port_is_not_trusted(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as impostor, ThreadPoolExecutor() as pool:
        secrets = b"a" * SECRET_BYTES + b"b" * SECRET_BYTES
        (tmp_path / "address").write_bytes(secrets + impostor.getsockname()[1].to_bytes(2))
        dialled = pool.submit(dial, str(tmp_path / "address"))
        with impostor.accept()[0] as link:
            link.sendall(link.recv(SECRET_BYTES, socket.MSG_WAITALL))
            assert link.recv(1) == b""
        assert dialled.result() is None
