"""A private Slurm: munged, slurmctld and two nodes, in a network namespace with only loopback."""

import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.needs import missing, need
from tests.support.polling import eventually

NODES = ("n1", "n2")

_SETTINGS = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={root}/munge/socket
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool-%n
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/%n.pid
JobCompType=jobcomp/filetxt
JobCompLoc={root}/completed.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_min_interval=0,sched_interval=1,batch_sched_delay=0
ReturnToService=2
KillWait=2
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port=6821 CPUs=2 RealMemory=4000
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port=6822 CPUs=2 RealMemory=4000
PartitionName=work Nodes=n1,n2 Default=YES
PartitionName=shut Nodes=n1,n2 State=DOWN
"""
# Slurm resolves no address on a machine whose only interface is `lo`.
_NETWORK = (
    "link set lo up\nlink add spare type veth peer name other\naddress add 127.0.1.1/32 dev spare\n"
)
# A node has its own processes, which die with it, and its own `local` folder.
_NODE = 'mount -t tmpfs local "$0"; "$@" & wait'


def _daemon(name):
    return shutil.which(name) or need(f"/usr/sbin/{name}")


class Cluster:
    def __init__(self, root, enter, stack):
        self.root, self._enter, self._stack = root, enter, stack
        self.local = root / "local"
        for folder in ("munge", "state", "local", "bin"):
            (root / folder).mkdir()
        host = socket.gethostname().partition(".")[0]
        (root / "slurm.conf").write_text(_SETTINGS.format(root=root, host=host))
        self.env = {"PATH": os.environ["PATH"], "SLURM_CONF": str(root / "slurm.conf")}
        for tool in ("srun", "squeue", "scancel", "scontrol", "sinfo", "sbatch"):
            # So that whoever runs them reaches this cluster and no other.
            wrapper = root / "bin" / tool
            wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([*enter, need(tool)])} "$@"\n')
            wrapper.chmod(0o755)
        subprocess.run([*enter, need("ip"), "-batch", "-"], input=_NETWORK, text=True, check=True)
        self._start_munge()
        self._start("slurmctld", _daemon("slurmctld"), "-D")
        eventually(lambda: "Running as primary" in (root / "slurmctld.log").read_text())
        self._nodes = {}
        self.boot(*NODES)

    def boot(self, *nodes):
        own = [need("unshare"), "--pid", "--mount-proc", "--kill-child"]
        for node in nodes:
            slurmd = [_daemon("slurmd"), "-D", "-N", node]
            self._nodes[node] = self._start(node, *own, "sh", "-c", _NODE, self.local, *slurmd)
        idle = ("sinfo", "-hN", "-p", "work", "-n", ",".join(nodes), "-o", "%t")
        eventually(lambda: self.ask(*idle).split() == ["idle"] * len(nodes))

    def power_off(self, node):
        self._nodes[node].kill()
        self._nodes[node].wait()

    def ask(self, tool, *arguments):
        command = [self.root / "bin" / tool, *arguments]
        return subprocess.check_output(command, env=self.env, text=True, cwd=self.root).strip()

    def jobs(self):
        return self.ask("squeue", "-h", "-o", "%j %T").splitlines()

    def serve(self, world, launcher="", settings=""):
        world.env["SLURM_CONF"] = self.env["SLURM_CONF"]
        world.env["PATH"] = f"{self.root / 'bin'}{os.pathsep}{world.env['PATH']}"
        world.configure(f'{settings}\n[launcher]\nkind = "slurm"\n{launcher}')

    def _start_munge(self):
        munge = self.root / "munge"
        (munge / "key").write_bytes(os.urandom(128))
        (munge / "key").chmod(0o600)
        files = [f"--{name}-file={munge / name}" for name in ("key", "pid", "seed")]
        self._start("munged", _daemon("munged"), "-F", f"--socket={munge / 'socket'}", *files)
        eventually((munge / "socket").exists)

    def _start(self, name, *argv):
        with open(self.root / f"{name}.log", "w") as log:
            process = subprocess.Popen(
                [*self._enter, *argv],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process


@contextmanager
def cluster(enter=None):
    """`enter` is the command that leads into a namespace which is there already."""
    if os.getuid():
        pytest.skip("slurmd needs root")
    with ExitStack() as stack:
        # Not under pytest's folders: munged wants a path that all may walk.
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        root.chmod(0o755)
        yield Cluster(root, enter or stack.enter_context(_namespace()), stack)


@contextmanager
def _namespace():
    command = [need("unshare"), "--net", "sh", "-c", "echo; read end"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            missing("a network namespace cannot be made here")
        yield [need("nsenter"), f"--target={holder.pid}", "--net"]
