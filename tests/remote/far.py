"""A second machine in miniature: a private sshd on loopback, behind a wire that can be cut."""

import getpass
import os
import select
import shlex
import socket
import subprocess
import threading
from contextlib import suppress

from tests.support.needs import need
from tests.support.world import QD, World


class Wire:
    """Carries TCP to the sshd. `deaf` loses what comes back; `down` turns callers away."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port, self._target = self._listener.getsockname()[1], port
        self._ends, self._deaf = [], set()
        self.down = False
        self.logins = 0
        self.swallowed = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def deafen(self):
        """The links that are open now hang, with no error."""
        self._deaf.update(self._ends)

    def cut(self):
        for end in self._ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if self.down:
                    near.close()
                    continue
                self.logins += 1
                self._ends.append(near)
                threading.Thread(target=self._carry, args=(near,), daemon=True).start()

    def _carry(self, near):
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self._target)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                if source is far and near in self._deaf:
                    self.swallowed.set()
                else:
                    (far if source is near else near).sendall(data)


class Far(World):
    """`ssh` in `self.bin` is the real one, with a config in which every name leads here."""

    def __init__(self, root):
        root.mkdir()
        super().__init__(root)
        sshd, ssh = need("/usr/sbin/sshd"), need("ssh")
        for key in ("host_key", "key"):
            self.make_key(key)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.profile = root / "profile"  # stands for the login shell's start-up files
        self.profile.write_text("")
        env = self.env | {"PATH": f"{os.path.dirname(QD)}:/usr/bin:/bin", "WHOSE": "far"}
        env["XDG_CONFIG_HOME"] = str(self.user_home / ".config")
        (root / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {root}/host_key\nPidFile none\n"
            f"AuthorizedKeysFile {root}/key.pub\nStrictModes no\nPasswordAuthentication no\n"
            "KbdInteractiveAuthentication no\nPermitUserRC no\n"
            f"SetEnv {' '.join(f'{name}={value}' for name, value in env.items())}\n"
            f'ForceCommand . {self.profile}; eval "$SSH_ORIGINAL_COMMAND"\n'
        )
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        argv = [sshd, "-D", "-e", "-f", root / "sshd_config"]
        self._sshd = subprocess.Popen(argv, stderr=subprocess.PIPE, text=True)
        assert "Server listening" in (said := self._sshd.stderr.readline()), said
        self.wire = Wire(self.port)
        (root / "known_hosts").write_text(f"far {(root / 'host_key.pub').read_text()}")
        (root / "ssh_config").write_text(
            f"HostName 127.0.0.1\nPort {self.wire.port}\nUser {getpass.getuser()}\n"
            f"IdentityFile {root}/key\nIdentitiesOnly yes\nIdentityAgent none\nHostKeyAlias far\n"
            f"UserKnownHostsFile {root}/known_hosts\nKexAlgorithms curve25519-sha256\n"
        )
        self.bin = root / "bin"
        self.bin.mkdir()
        config = shlex.quote(str(root / "ssh_config"))
        (self.bin / "ssh").write_text(f'#!/bin/sh\nexec {ssh} -F {config} "$@"\n')
        (self.bin / "ssh").chmod(0o755)

    def make_key(self, name):
        argv = [need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", self.root / name]
        subprocess.run(argv, check=True)

    def lock_key(self, passphrase):
        argv = ["ssh-keygen", "-q", "-p", "-a", "1", "-N", passphrase, "-f", self.root / "key"]
        subprocess.run(argv, check=True, capture_output=True)

    def close(self):
        self.wire.close()
        self._sshd.terminate()
        self._sshd.wait()
        self._sshd.stderr.close()
        super().close()
