"""What a benchmark row is made of: pinned processes, their CPU and memory, and figures."""

import contextlib
import ctypes
import dataclasses
import json
import os
import pathlib
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import typing

BUILD = pathlib.Path(os.environ.get("BUILD", "build")).resolve()
DINGER, DINGERD = BUILD / "bin/dinger", BUILD / "bin/dingerd"
CPUS = sorted(os.sched_getaffinity(0))
SERVER_CPU, LOAD_CPU = CPUS[0], CPUS[-1]
ROWS = {}


def row(name, by_default=True):
    """Registers a function that takes a Rig, makes one run, and returns its Figures."""
    def register(function):
        ROWS[name] = (function, by_default)
        return function
    return register


@dataclasses.dataclass
class Figure:
    label: str
    value: float
    unit: str = ""
    at_most: typing.Optional[float] = None
    at_least: typing.Optional[float] = None
    over_runs: typing.Callable = statistics.median


def cpu_seconds(pid):
    """Of all the process's threads, in user and kernel mode."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise RuntimeError(f"process {pid} has ended")
    return time.clock_gettime(clock.value)


def memory_bytes(pid):
    """Resident memory that is the process's own, and not a mapped file's."""
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) * 1024


@dataclasses.dataclass
class Server:
    pid: int
    game: str
    web: str = ""
    admin: str = ""
    key: str = ""


@dataclasses.dataclass
class Played:
    """A load's report, and what the server spent on it."""
    report: dict
    seconds: float
    cpu_s: float
    joining_cpu_s: float
    grown_bytes: int
    warm_up_s: float = 0
    load_cpu_s: float = 0  # These two are of the load's first process, if it was weighed.
    load_bytes: int = 0

    @property
    def core_percent(self):
        return 100 * self.cpu_s / self.seconds

    @property
    def us_a_delivery(self):
        """The report counts the warm-up too, whose pace is the same."""
        deliveries = self.report["deliveries"] * self.seconds / (self.warm_up_s + self.seconds)
        return 1e6 * self.cpu_s / deliveries


def faults(*reports):
    """What must be nil in every run for a row's other figures to count."""
    counts = ("lost", "desyncs", "out_of_order", "refused", "dropped")
    return [
        Figure("lost, refused, dropped or desynced",
               sum(report.get(count, 0) for report in reports for count in counts),
               at_most=0, over_runs=max),
        Figure("invalid loads", sum(not report["valid"] for report in reports), at_most=0,
               over_runs=sum),
    ]


class Load:
    """A running `dinger load`, or a program with the same output."""

    def __init__(self, process):
        self.process = process
        self.said = []

    def wait_until_joined(self):
        for line in self.process.stderr:
            self.said.append(line)
            if "members joined" in line:
                return
        raise RuntimeError("the load did not start:\n" + "".join(self.said))

    def report(self):
        self.said += self.process.stderr.readlines()
        lines = self.process.stdout.readlines()
        if self.process.wait():
            sys.stderr.writelines(line for line in self.said if line.startswith("dinger:"))
        if not lines:
            raise RuntimeError("the load made no report:\n" + "".join(self.said))
        return json.loads(lines[-1])


class Rig(contextlib.ExitStack):
    """Ends every process that it started, and removes its folders."""

    def __init__(self, name="", short=False, profile=False):
        super().__init__()
        self.name, self.short, self.profile = name, short, profile
        self.profiles = 0

    def seconds(self, usual, short):
        return short if self.short else usual

    def folder(self):
        """On the build's disk, since /tmp may be memory, where a sync costs nothing."""
        return pathlib.Path(self.enter_context(tempfile.TemporaryDirectory(dir=BUILD)))

    def start(self, cpu, *command, **options):
        """`cpu` may be None, for any."""
        pin = [] if cpu is None else ["taskset", "-c", cpu]
        words = ["setpriv", "--pdeathsig", "KILL", *pin, *command]
        process = self.enter_context(subprocess.Popen(list(map(str, words)), text=True, **options))
        self.callback(process.kill)
        return process

    def figures_of(self, *command, cpu=SERVER_CPU):
        """Runs a program that ends with one line of JSON."""
        process = self.start(cpu, *command, stdout=subprocess.PIPE)
        output = process.stdout.read()
        if process.wait():
            raise RuntimeError(f"{command[0]} failed")
        return json.loads(output.splitlines()[-1])

    def dingerd(self, *options, cpu=SERVER_CPU, data=None, program=DINGERD):
        """As shipped, with encryption and storage on."""
        data = data or self.folder()
        any_port = "127.0.0.1:0"
        process = self.start(cpu, program, "--data", data, "--listen", any_port,
                             "--http", any_port, "--admin", any_port, "--log-level", "error",
                             *options, stdout=subprocess.DEVNULL)
        while not (data / "server.json").exists():
            if process.poll() is not None:
                raise RuntimeError("dingerd did not start")
            time.sleep(0.02)
        return Server(**json.loads((data / "server.json").read_text()))

    def start_load(self, *command, cpu=LOAD_CPU):
        return Load(self.start(cpu, *command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))

    def load(self, server, cpu=LOAD_CPU, **options):
        """Starts `dinger load`; `swing_every_ms=5` stands for `--swing-every-ms 5`."""
        if options.get("transport") == "websocket":
            options["websocket_url"] = f"ws://{server.web}/api/play"
        words = [word for name, value in options.items()
                 for word in ("--" + name.replace("_", "-"), value) if word is not True]
        return self.start_load(DINGER, "load", "--json", "--server", server.game,
                               "--web", server.web, *words, cpu=cpu)

    @contextlib.contextmanager
    def profiling(self, pid):
        if not self.profile:
            yield
            return
        self.profiles += 1
        path = BUILD / f"bench/{self.name}-{self.profiles}.perf"
        perf = self.start(LOAD_CPU, "perf", "record", "-q", "-g", "-p", pid, "-o", path)
        yield
        perf.send_signal(signal.SIGINT)
        perf.wait()
        print(f"  perf report -i {path}", file=sys.stderr)

    def measure(self, pid, begin_load, seconds, warm_up_s=0, weighs_load=False):
        """Counts the server's CPU for `seconds`, from `warm_up_s` after all have joined."""
        idle_bytes, idle_cpu_s = memory_bytes(pid), cpu_seconds(pid)
        load = begin_load()
        load.wait_until_joined()
        time.sleep(warm_up_s)
        joined_cpu_s, end = cpu_seconds(pid), time.monotonic() + seconds
        tool = load.process.pid
        tool_cpu_s = cpu_seconds(tool) if weighs_load else 0
        with self.profiling(pid):
            time.sleep(max(0, end - time.monotonic()))
            cpu_s, grown_bytes = cpu_seconds(pid) - joined_cpu_s, memory_bytes(pid) - idle_bytes
            weight = (cpu_seconds(tool) - tool_cpu_s, memory_bytes(tool)) if weighs_load else ()
        return Played(load.report(), seconds, cpu_s, joined_cpu_s - idle_cpu_s, grown_bytes,
                      warm_up_s, *weight)

    def play(self, seconds, server_options=(), program=DINGERD, warm_up_s=0, weighs_load=False,
             **options):
        """One load against a server of its own, which is gone when this returns."""
        with Rig() as own:
            server = own.dingerd(*server_options, program=program)
            return self.measure(
                server.pid, lambda: own.load(server, seconds=warm_up_s + seconds, **options),
                seconds, warm_up_s, weighs_load)
