"""Tasks on a real Slurm of two nodes."""

import psutil
import pytest

from quarterdeck.model.status import Reason, Status
from quarterdeck.protocol import commands
from tests.cluster import slurm
from tests.cluster.slurm import eventually
from tests.support.gate import Gate
from tests.support.real_agents import real_agent
from tests.teams.test_running import packages

WHOLE_NODE = "cpus = 2"


def occupy(cluster, node):
    """Somebody else's job. Returns its id."""
    options = ["--parsable", "-J", "theirs", "-c2", "-w", node, "-o", "/dev/null"]
    job = cluster.ask("sbatch", *options, "--wrap", "sleep 1000")
    eventually(lambda: cluster.ask("squeue", "-hj", job, "-o", "%T") == "RUNNING")
    return job


def waits(task):
    return task.reason is Reason.NODE_WAIT and "job" in task.message


def notes(world, task):
    return [e["text"] for e in world.qd_json("log", task.id) if e["kind"] == "note"]


def test_a_team_is_spread_over_both_nodes_and_merged(world, cluster, tmp_path):
    cluster.serve(world, f'{WHOLE_NODE}\npartition = "work"\nmemory = "1G"')
    gates = {name: Gate(tmp_path, f"gate-{name}") for name in "ab"}
    allotted = "$SLURMD_NODENAME $SLURM_CPUS_PER_TASK"
    team = {
        name: {"brief": f"$ echo {allotted} > {name}; {gate.command}", "checks": []}
        for name, gate in gates.items()
    }
    task = world.submit("Both", checks=("cat a b",), **packages(world, **team))
    for gate in gates.values():
        gate.reached()
    assert cluster.ask("squeue", "-h", "-o", "%P %m %C").splitlines() == ["work 1G 2"] * 2
    for gate in gates.values():
        gate.open()

    task = world.wait(task)
    assert (task.status, task.checked) == (Status.SUCCEEDED, True), task.message
    assert sorted(package.node for package in task.packages) == ["n1", "n2"]
    for package in task.packages:
        assert world.git("show", f"{task.branch}:{package.id}") == f"{package.node} 2"
        assert f"on {package.node}" in world.qd("show", task.id).stdout
    assert any(n.startswith("On node n") and n.endswith("cat a b") for n in notes(world, task))
    eventually(lambda: not cluster.jobs())


def test_cancel_ends_running_and_pending_jobs_and_no_others(world, cluster, tmp_path):
    cluster.serve(world, WHOLE_NODE)
    cluster.ask("sbatch", "-J", "theirs", "-p", "shut", "-o", "/dev/null", "--wrap", "true")
    gate = Gate(tmp_path)
    brief = f"$ trap '' TERM; setsid {gate.command} & wait"
    task = world.submit("Three", **packages(world, **{name: {"brief": brief} for name in "abc"}))
    spread = world.until(task, lambda task: any(map(waits, task.packages)))
    assert sum(package.status is Status.QUEUED for package in spread.packages) >= 1
    gate.reached()
    eventually(lambda: sum("cat" in each.name() for each in gate.waiting()) == 2)
    running = cluster.ask("squeue", "-ht", "running", "-o", "%N")
    assert sorted(running.split()) == ["n1", "n2"]

    task = world.call(commands.Cancel(task.id))
    assert (task.status, task.reason) == (Status.CANCELLED, None), task.message
    assert not gate.waiting()
    assert cluster.jobs() == ["theirs PENDING"]


def test_waiting_for_a_node_is_queued_and_stops_every_clock(world, cluster):
    cluster.serve(world, settings="idle_timeout = 1.5")
    theirs = [occupy(cluster, node) for node in slurm.NODES]
    agent = world.submit("$ touch a", timeout=3)
    world.commit({"quarterdeck.toml": '[[checks]]\ncmd = "true"\ntimeout = 1.5\n'})
    check = world.submit("$ touch b", timeout=60)
    for task in (agent, check):
        task = world.until(task, waits)
        assert task.status is Status.QUEUED and task.message.startswith("Waits for a node (job ")
    # A third task runs out of a longer time meanwhile, on this machine.
    world.configure()
    assert world.run("$ sleep 60", timeout=2.5).reason is Reason.TASK_TIMEOUT

    cluster.ask("scancel", *theirs)
    for task in (world.wait(agent), world.wait(check)):
        assert task.status is Status.SUCCEEDED, task.message
    assert [result.seconds < 1.5 for result in task.checks] == [True]


@pytest.mark.parametrize("during", ["agent", "check"])
def test_a_lost_node_interrupts_and_a_retry_goes_on(world, cluster, gate, during):
    once = f"test ! -e work -o -e {world.root}/again || {gate.command}"
    brief = f"$ touch work; {once if during == 'agent' else ''}"
    checks = (f"sh -c '{once}'", "true") if during == "check" else ()
    task = world.submit(brief, checks=checks, rounds=1)
    gate.reached()
    eventually(lambda: len(cluster.jobs()) == 1)
    node = cluster.ask("squeue", "-h", "-o", "%N")
    cluster.power_off(node)
    cluster.ask("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=gone")

    task = world.wait(task)
    assert (task.status, task.reason) == (Status.INTERRUPTED, Reason.NODE_LOST), task.message
    assert f"Node {node} was lost" in task.message
    assert (task.packages[0].rounds_left, task.checks) == (1, ())

    (world.root / "again").touch()
    task = world.wait(world.call(commands.Retry(task.id)))
    assert task.status is Status.SUCCEEDED, task.message
    assert task.packages[0].node != node
    prompts = [e for e in world.qd_json("log", task.id) if e["kind"] == "prompt"]
    assert len(prompts) == (2 if during == "agent" else 1)


def test_a_check_whose_job_slurm_ends_has_not_failed(world, cluster, gate):
    check = f"sh -c 'trap \"exit 1\" TERM; test ! -e work || {gate.command}'"
    task = world.submit("$ touch work", checks=(check,))
    gate.reached()
    cluster.ask("scancel", "--partition=work")
    task = world.wait(task)
    assert (task.status, task.reason) == (Status.INTERRUPTED, Reason.NODE_LOST), task.message
    assert "CANCELLED" in task.message or "aborted" in task.message


def test_a_crash_leaves_no_job(world, cluster, gate):
    cluster.serve(world, WHOLE_NODE)
    occupy(cluster, "n1")
    running = world.submit(f"$ {gate.command}")
    gate.reached()
    pending = world.submit("$ touch b")
    world.until(pending, waits)
    daemon = psutil.Process(world.call(commands.GetStatus()).pid)
    clients = [each for each in daemon.children(recursive=True) if each.name() == "srun"]
    daemon.suspend()
    for client in clients:  # so that neither can give its job back
        client.suspend()
    daemon.kill()
    for client in clients:
        client.kill()
    psutil.wait_procs([daemon], timeout=0.5)
    assert sum(job.startswith("qd-") for job in cluster.jobs()) >= 1

    assert world.qd("daemon", "start").returncode == 0
    assert cluster.jobs() == ["theirs RUNNING"]
    assert not gate.waiting()
    assert [world.wait(task).status for task in (running, pending)] == [Status.INTERRUPTED] * 2


def test_the_sandbox_holds_on_the_node_and_no_secret_reaches_slurm(world, cluster, gate):
    world.env |= {"SHOP_TOKEN": "walrus-narwhal-1234", "SLURM_JOB_ID": "999"}
    cluster.serve(world, settings='[sandbox]\nenv = ["SHOP_TOKEN"]')
    (world.user_home / ".netrc").write_text("password")
    task = world.submit(
        f"$ test ${{#SHOP_TOKEN}} = 19; echo streamed; {gate.command}\n"
        f"$ if touch {world.project}/escaped || cat ~/.netrc; then exit 1; fi\n"
        f"$ test -e {cluster.root}/slurm.conf; test ! -e {cluster.root}/munge/socket -o ! -S "
        f"{cluster.root}/munge/socket\n$ touch /tmp/private held"
    )
    world.until_logged(task, "streamed")
    gate.reached()
    daemon = psutil.Process(world.call(commands.GetStatus()).pid)
    clients = [each for each in daemon.children() if each.name() == "srun"]
    seen = [str((each.cmdline(), each.environ())) for each in clients]
    seen += [" ".join(each.cmdline()) for each in gate.waiting()]
    assert clients and "walrus" not in "".join([*seen, cluster.ask("scontrol", "show", "job")])
    gate.open()

    task = world.wait(task)
    assert task.status is Status.SUCCEEDED, task.message
    records = [file for file in cluster.root.rglob("*") if file.is_file()]
    assert records and not [file for file in records if b"walrus" in file.read_bytes()]


def test_a_fault_of_the_cluster_fails_the_set_up_and_the_doctor_names_it(world, cluster):
    world.env["PATH"] = "/usr/bin:/bin"  # no agent's program is there to be probed
    cluster.serve(world, 'partition = "nowhere"')
    task = world.run("$ touch a", checks=("true", "false"))
    assert (task.status, task.reason) == (Status.FAILED, Reason.SETUP_FAILED)
    assert "Invalid partition name" in task.message
    assert "Invalid partition name" in world.qd("doctor").stdout

    cluster.serve(world)
    assert "srun reached n" in world.qd("doctor").stdout
    project = cluster.local / "shop"
    world.git("clone", "-q", str(world.project), str(project))
    task = world.run("$ touch a", project=str(project))
    assert task.reason is Reason.SETUP_FAILED
    assert f"{project}/.git is not there" in task.message


def test_a_real_agent_asks_and_is_paid_for_from_a_node(sandboxed):
    with real_agent("claude", sandboxed) as agent, slurm.cluster(agent.enter) as cluster:
        cluster.serve(world := sandboxed)
        task = world.submit("@@run touch made.txt @@say finished", agent="claude")
        world.until(task, lambda task: task.reason is Reason.APPROVAL)
        [approval] = world.qd_json("approvals")
        assert world.qd("allow", approval["id"]).returncode == 0

        task = world.wait(task)
        assert (task.status, task.changed_files) == (Status.SUCCEEDED, ("made.txt",))
        assert task.spend.nano > 0 and not task.spend.partial
        assert "lock_acquire" not in str(agent.api.requests)
