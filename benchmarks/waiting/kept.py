"""Workspaces that are built once, and serve every later part."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from benchmarks.waiting.timing import Timing

Steps = dict[str, Timing]


def built(workspace: Path, build: Callable[[], Steps]) -> Steps:
    """The timings of the steps that made it. Another run of the benchmark that is making it is waited for."""
    workspace.parent.mkdir(parents=True, exist_ok=True)
    record = workspace.with_name(f"{workspace.name}.json")
    with FileLock(record.with_suffix(".lock")):
        if not record.exists():
            shutil.rmtree(workspace, ignore_errors=True)
            record.write_text(json.dumps({step: asdict(timing) for step, timing in build().items()}))
        return {step: Timing(**fields) for step, fields in json.loads(record.read_text()).items()}
