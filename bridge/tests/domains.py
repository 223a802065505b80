import json
import os
from functools import cache
from pathlib import Path

from pawl_bridge.channel import Json
from pawl_bridge.tau2.domain import Domain

DATA = Path(os.environ["TAU2_DATA_DIR"], "tau2")


@cache
def load(name: str) -> Domain:
    return Domain(name, str(DATA / "domains" / name), str(DATA / "user_simulator"), fast=True)


@cache
def base_tasks(name: str) -> list[Json]:
    folder = DATA / "domains" / name
    base = set(json.loads((folder / "split_tasks.json").read_text())["base"])
    return [task for task in json.loads((folder / "tasks.json").read_text()) if task["id"] in base]
