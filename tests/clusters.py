"""A real two-node OpenSearch cluster on loopback, from the conda-forge package in a given prefix."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

NOBODY = 65534  # OpenSearch refuses to run as root.


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


class TwoNodes:
    """The second holds data only, so that the cluster outlives it: of two voters, neither could be lost."""

    def __init__(self, prefix):
        self._folder = Path(tempfile.mkdtemp(prefix="opensearch-"))
        self._folder.chmod(0o755)
        first, second, *transports = free_ports(4)
        self.urls = (f"http://127.0.0.1:{first}", f"http://127.0.0.1:{second}")
        self.processes = [
            self._start(Path(prefix), "manager", "cluster_manager,data", first, transports[0], transports[0]),
            self._start(Path(prefix), "worker", "data", second, transports[1], transports[0]),
        ]

    def _start(self, prefix, name, roles, port, transport, seed):
        home, own = prefix / "libexec" / "opensearch", self._folder / name
        (home / "plugins").mkdir(exist_ok=True)
        shutil.copytree(home / "config", own / "config")
        (own / "logs").mkdir()
        options = own / "config" / "jvm.options"
        options.write_text(re.sub(r"([=:])logs/", rf"\1{own}/logs/", options.read_text()))
        as_user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        for path in (own, *own.rglob("*")) if as_user else ():
            os.chown(path, NOBODY, NOBODY)
        settings = {
            "node.name": name, "node.roles": roles, "network.host": "127.0.0.1", "http.port": port,
            "transport.port": transport, "discovery.seed_hosts": f"127.0.0.1:{seed}",
            "cluster.initial_cluster_manager_nodes": "manager", "path.data": own / "data", "path.logs": own / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }  # fmt: skip
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"),
            "OPENSEARCH_PATH_CONF": str(own / "config"),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        }
        with (self._folder / f"{name}.log").open("w") as log:
            command = [home / "bin" / "opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
            return subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd=own, **as_user)

    def ask(self, method, path, **options):
        return httpx.request(
            method, f"{self.urls[0]}/{path}", timeout=90, trust_env=False, **options
        ).raise_for_status()

    def wait_until_green(self):
        deadline = time.monotonic() + 240
        while time.monotonic() < deadline and all(process.poll() is None for process in self.processes):
            try:
                self.ask("GET", "_cluster/health?wait_for_nodes=2&wait_for_status=green&timeout=5s")
                return
            except httpx.HTTPError:
                time.sleep(0.5)
        logs = "\n".join(log.read_text()[-2000:] for log in self._folder.glob("*.log"))
        raise RuntimeError(f"The cluster did not start:\n{logs}")

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        shutil.rmtree(self._folder)
