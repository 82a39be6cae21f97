"""The stages of `pm25 ingest`. They are apart from a run's, whose models and sources are slow to import."""

from collections.abc import Iterable
from pathlib import Path

from pm25core.config.files import ReadOptions
from pm25core.pipeline.derive.steps import derive
from pm25core.pipeline.ingest.files import Intake, data_files
from pm25core.pipeline.ingest.summary import IngestSummary
from pm25core.progress import Track, untracked
from pm25core.store.adoption import UNFINISHED_UPGRADE
from pm25core.store.database import get_meta
from pm25core.workspace.open import Workspace


def take_in(
    workspace: Workspace,
    paths: Iterable[Path],
    options: ReadOptions | None = None,
    track: Track = untracked,
    so_far: IngestSummary | None = None,
) -> IngestSummary:
    upgraded = []
    if get_meta(workspace.db, UNFINISHED_UPGRADE) is not None:
        from pm25core.pipeline.upgrade import finish_upgrade

        upgraded = finish_upgrade(workspace, track)
    summary = Intake(workspace, options, so_far).take_all(data_files(paths), track)
    summary.notes += upgraded + derive(workspace, track)
    return summary
