"""Checks what the program said of the public maps and trees against their published figures."""

import json
import sys
from pathlib import Path
from typing import Any


def json_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def main(results: Path, public: Path) -> None:
    [battle] = json_lines(results / "battle")
    for key in ("agents_died", "units_broken", "tasks_started"):
        assert battle[key] > 0, battle

    problems = (public / "maps/Berlin_0_256.map.scen").read_text().splitlines()[1:]
    for problem, route in zip(problems, json_lines(results / "routes"), strict=True):
        length = float(problem.split()[-1])
        assert abs(route["length"] - length) <= length / 1000, route
        assert route["arrived"] and route["walked"] <= 1.1 * length + 2, route

    sources = (public / "trees/wild/SOURCES.md").read_text().splitlines()
    rows = [line.split("|") for line in sources if ".xml |" in line]
    counts = {row[1].strip(): (int(row[7]), int(row[8])) for row in rows}
    files = json_lines(results / "trees")
    assert {Path(f["file"]).name: (f["trees"], f["nodes"]) for f in files} == counts
    print(f"public files: a battle, {len(problems)} routes, {len(counts)} tree files")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
