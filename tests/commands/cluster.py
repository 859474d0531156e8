"""A real one-node Slurm, and a network namespace that keeps it and MPI off the network."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

PATH = os.environ["PATH"] + ":/usr/sbin"

SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock,cred_expire=5
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MaxArraySize=3
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES State=UP
"""


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


def require(*programs):
    for program in programs:
        if not shutil.which(program, path=PATH):
            pytest.skip(f"needs {program}")


class Namespace(contextlib.ExitStack):
    """Runs commands where the only interface is loopback, and ends its daemons on leaving."""

    def __init__(self):
        super().__init__()
        require("unshare", "nsenter", "ip")
        if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "true"]).returncode != 0:
            pytest.skip("needs root and network namespaces")
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(("SLURM_", "SBATCH_"))}
        self.env["PATH"] = PATH
        script = "ip link set lo up && echo ready && exec cat"
        holder = self.enter_context(subprocess.Popen(
            ["unshare", "--net", "sh", "-c", script], env=self.env,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout.readline() == b"ready\n"
        self.prefix = ["nsenter", f"--target={holder.pid}", "--net"]

    def start(self, *command, **options):
        process = self.enter_context(subprocess.Popen(
            [*self.prefix, *map(str, command)], env=self.env, stdin=subprocess.DEVNULL, **options))
        self.callback(process.terminate)
        return process

    def run(self, *command, status=0, cwd=None):
        result = subprocess.run([*self.prefix, *map(str, command)], env=self.env, cwd=cwd,
                                stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                timeout=300)
        assert status in (None, result.returncode), result.stderr
        return result


def queue(namespace, *options):
    return namespace.run("squeue", "--noheader", *options).stdout.split()


@contextlib.contextmanager
def slurm_cluster():
    require("munged", "slurmctld", "slurmd", "sbatch")
    with tempfile.TemporaryDirectory(dir="/tmp") as name, Namespace() as namespace:
        folder = Path(name)
        folder.chmod(0o755)  # munged insists that everyone can reach its socket.
        (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder))
        namespace.env["SLURM_CONF"] = str(folder / "slurm.conf")
        # With only 127.0.0.1, the resolver takes the host for one without IPv4.
        namespace.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        namespace.run("mungekey", "--create", f"--keyfile={folder}/key")
        namespace.start("munged", "--foreground", "--origin=127.0.0.1", f"--key-file={folder}/key",
                        f"--socket={folder}/munge.sock", f"--pid-file={folder}/munge.pid",
                        f"--seed-file={folder}/seed")
        wait_for((folder / "munge.sock").exists)
        namespace.start("slurmctld", "-D", "-c")
        namespace.start("slurmd", "-D", "-N", "localhost")
        wait_for(lambda: "idle" in namespace.run("sinfo", status=None).stdout)
        try:
            yield namespace
        finally:
            namespace.run("scancel", "--partition=all")
            wait_for(lambda: not queue(namespace))
