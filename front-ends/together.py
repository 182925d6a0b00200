"""Plays a C client, a C# client and Godot in one match with `instep serve`.

There are three matches, and each client is made to desync in one. `check together` builds the
clients and runs this. Argument: the path of `instep`.
"""

import asyncio
import json
import socket
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLIENTS = {
    "C": [f"{HERE}/target/c-client"],
    "C#": ["dotnet", f"{HERE}/target/csharp/bin/Sample/release/Sample.dll"],
    "Godot": ["bash", f"{HERE}/godot/run-client"],
}
TICKS = 120
DRILL_TICK = 30
# On bare loopback a repair can begin and end between two frames, so that no status shows it.
DELAY_SECONDS = 0.15
TIMEOUT_SECONDS = 180

Address = tuple[str, int]


class SlowNetwork(ExitStack):
    """Stands before a server on loopback, and delays each packet."""

    server: Address

    def __init__(self) -> None:
        super().__init__()
        self.loop = asyncio.get_running_loop()
        self.front = self.open(None)
        self.backs: dict[Address, socket.socket] = {}

    def open(self, client: Address | None) -> socket.socket:
        """The socket that faces the server for this client, or the one that faces all clients."""
        opened = self.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        opened.bind(("127.0.0.1", 0))
        self.loop.add_reader(opened, self.forward, opened, client)
        self.callback(self.loop.remove_reader, opened)
        return opened

    def forward(self, source: socket.socket, client: Address | None) -> None:
        packet, sender = source.recvfrom(1 << 16)
        if client is None and sender not in self.backs:
            self.backs[sender] = self.open(sender)
        way = (self.front, client) if client else (self.backs[sender], self.server)
        self.callback(
            self.loop.call_later(DELAY_SECONDS, way[0].sendto, packet, way[1]).cancel
        )


def require(truth: bool, otherwise: str) -> None:
    if not truth:
        raise AssertionError(otherwise)


async def run(*command: str) -> list[str]:
    """The lines that a program prints. It must succeed."""
    process = await asyncio.create_subprocess_exec(
        *command, stdout=asyncio.subprocess.PIPE
    )
    try:
        printed = (await process.communicate())[0].decode()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    require(
        process.returncode == 0,
        f"{command[:2]} exited with {process.returncode}:\n{printed}",
    )
    return printed.splitlines()


def check_client(name: str, lines: list[str], is_drilled: bool, last_hash: str) -> None:
    def told(word: str) -> list[str]:
        return [
            line.removeprefix(f"{word} ")
            for line in lines
            if line.startswith(f"{word} ")
        ]

    events, statuses = told("event"), told("status")
    story = f"{name}: events {events}, statuses {statuses}, end {told('end')}"
    print(story)
    wanted = ["joined", "drilled", "desync", "repaired"] if is_drilled else ["joined"]
    require(events == wanted, story)
    require(("repairing" in statuses) == is_drilled, story)
    require(statuses[-1] == "over" and told("end") == [f"{TICKS} {last_hash}"], story)


async def play(instep: str, drilled: str, folder: Path, network: SlowNetwork) -> None:
    tickets, keys, replay = folder / "tickets", folder / "keys", folder / "match.replay"
    serve = [instep, "serve", "--json", "--quiet", "--agents=200", f"--ticks={TICKS}"]
    serve += [f"--players={len(CLIENTS)}", f"--tickets={tickets}", f"--keys={keys}"]
    serve += [
        f"--record={replay}",
        f"--advertise=127.0.0.1:{network.front.getsockname()[1]}",
    ]
    async with asyncio.timeout(TIMEOUT_SECONDS), asyncio.TaskGroup() as programs:
        served, played = programs.create_task(run(*serve)), {}
        while not tickets.exists():
            await asyncio.sleep(0.05)
        host, _, port = json.loads(keys.read_text())["listen"].rpartition(":")
        network.server = (host, int(port))
        for (name, client), ticket in zip(CLIENTS.items(), tickets.read_text().split()):
            drill = [str(DRILL_TICK)] if name == drilled else []
            played[name] = programs.create_task(run(*client, ticket, *drill))

    report = json.loads(served.result()[-1])
    require(
        (report["desyncs"], report["resyncs"]) == (1, 1), f"the server says {report}"
    )
    for name, task in played.items():
        check_client(name, task.result(), name == drilled, report["hash"])
    verdict = json.loads((await run(instep, "verify", "--json", str(replay)))[0])
    require(verdict["hash"] == report["hash"], f"the replay has {verdict}")


async def main(instep: str) -> None:
    for drilled in CLIENTS:
        print(f"== {drilled} desyncs")
        with tempfile.TemporaryDirectory() as folder, SlowNetwork() as network:
            await play(instep, drilled, Path(folder), network)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
