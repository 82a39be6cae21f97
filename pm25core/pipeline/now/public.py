"""Leaving the public page in its folder."""

from dataclasses import replace
from pathlib import Path

from pm25core.config import Settings
from pm25core.errors import Pm25Error, plain_message
from pm25core.present.text import Text
from pm25core.reasons import Reason
from pm25core.store.layout import CACHE, INBOX, LOGS, MAPS, PROVIDERS, PUBLISHED, QUEUE, TRIAL, UPLOADS, write_bytes
from pm25core.store.now import Now, NowFiles
from pm25core.store.publish import Publisher
from pm25core.store.snapshot import Snapshot
from pm25core.store.status import read_status

_OWN_FOLDERS = (INBOX, MAPS, LOGS, PUBLISHED, UPLOADS, CACHE, PROVIDERS, QUEUE, TRIAL)


def write_public_page(folder: Path, settings: Settings) -> Reason | None:
    """If the settings ask for one. Returns why it could not be written, which must hold nothing else back."""
    if not settings.publish.folder:
        return None
    from pm25core.topics.now.situation import Situation  # slow to import
    from pm25core.topics.public.site import site_files

    try:
        site = site_folder(folder, settings)
        # A run and the hourly job take turns, so an older page never replaces a newer.
        with Publisher(folder) as publisher:
            if publisher.snapshot:
                now = Now(NowFiles(folder), publisher.now) if publisher.now else None
                situation = Situation.of(Snapshot(folder, publisher.snapshot), now)
                if situation.has_overtaken_outlook or _awaits_withdrawal(situation.snapshot):
                    situation = replace(situation, ahead=None)
                for name, content in site_files(situation, Text(settings.publish.language)).items():
                    write_bytes(site / name, content)
    except (OSError, Pm25Error) as failure:
        return Reason("site_not_written", cause=plain_message(failure))
    return None


def _awaits_withdrawal(snapshot: Snapshot) -> bool:
    """Whether one has been made since it was published. The hourly job heeds that, but makes no new outlook."""
    from pm25core.topics.record.figures import are_by_people  # slow to import

    record = read_status(snapshot.folder).record
    return bool(record and record.get("withdrawals_by_people", 0) > are_by_people(snapshot).sum())


def site_folder(folder: Path, settings: Settings) -> Path:
    """A web server shows all that is in it, so it may hold nothing of the workspace."""
    home = folder.resolve()
    site = (home / Path(settings.publish.folder).expanduser()).resolve()
    own = [(home / name).resolve() for name in _OWN_FOLDERS]
    if home.is_relative_to(site) or any(site.is_relative_to(each) or each.is_relative_to(site) for each in own):
        raise Pm25Error(Reason("site_folder_unsafe"))
    return site
