"""The report of a month, a year or any span, for the region or one place."""

import re
from collections.abc import Sequence

from pm25core.clock import local_time
from pm25core.periods import Period, period_of
from pm25core.present.archive import edition_for
from pm25core.present.documents.letterhead import letterhead_of
from pm25core.present.documents.model import Document, Section, notes
from pm25core.present.text import Text
from pm25core.store.snapshot import REGION, Snapshot
from pm25core.topics.index.figures import index_standings
from pm25core.topics.question import INDEX, Basis, Question, lead_basis
from pm25core.topics.rankings.figures import standings
from pm25core.topics.rankings.words import overall_words, rank_words
from pm25core.topics.report import sections, year
from pm25core.topics.report.subject import Subject


def as_calendar_period(span: Period) -> Period:
    """A span that is just a month or a year is reported as that."""
    wholes = (period_of(span.first, by) for by in ("month", "year"))
    return next((each for each in wholes if (each.first, each.last) == (span.first, span.last)), span)


def report_bases(snapshot: Snapshot, period: Period, place: str = REGION) -> list[Basis]:
    """Those on which a period has figures."""
    measured = (snapshot if place else snapshot.by_cities).measured_means(period.first, period.last).index
    has_any: dict[Basis, bool] = {
        "monitor": place in measured if place else len(measured) > 0,
        "estimate": snapshot.has_maps(period),
    }
    return [basis for basis, is_there in has_any.items() if is_there]


def usual_basis(snapshot: Snapshot, period: Period, place: str, pollutant: str) -> Basis:
    """As on the pages; but a place with no reading then has only its estimate."""
    basis = lead_basis(snapshot if place else snapshot.by_cities, period, place or None, pollutant)
    has_none = pollutant == "pm25" and place and "monitor" not in report_bases(snapshot, period, place)
    return "estimate" if has_none else basis


def file_name(subject: Subject) -> str:
    parts = [subject.question.pollutant, "report", subject.place and subject.name, subject.period.label]
    parts.append("without_excluded" if subject.question.left_out else "")
    return re.sub(r"[^\w-]+", "_", "_".join(filter(None, parts)))


def subject_of(snapshot: Snapshot, question: Question, text: Text, place: str = REGION) -> Subject:
    """With zones for a `snapshot`, the place is one of them; without a place, their ranks join the region's report."""
    text = text.of(question.pollutant, snapshot.standard).under(edition_for(snapshot, question.period))
    if place:
        return Subject(snapshot, question, text.at(snapshot.zone_set), place)
    return Subject(snapshot.by_cities, question, text.at(""), zones=snapshot if snapshot.zone_set else None)


def nothing_to_report(subject: Subject) -> str:
    """Why there is no report; empty if there is one."""
    question, text = subject.question, subject.text
    if question.pollutant == INDEX:
        has_any = len(subject.own(index_standings(subject.snapshot, question).table))
        return "" if has_any else text("index.nothing", when=question.when(text))
    answer = standings(subject.snapshot, question)
    if subject.own(answer.table)[f"{question.basis}_mean"].count():
        return ""
    return rank_words(answer, subject.place, text) if subject.place else overall_words(answer, text)


def report(subject: Subject) -> Document:
    snapshot, text = subject.snapshot, subject.text
    parts = [sections.opening(subject), sections.mean_map(subject), sections.days(subject), *sections.ranks(subject)]
    if subject.period.by == "year" and subject.question.pollutant != INDEX:
        parts += [section(subject) for section in (year.compliance, year.target, year.trend, year.health)]
    later = sections.episodes, sections.satellite, sections.weather, sections.trust, sections.withdrawals
    parts += [section(subject) for section in later]
    closed = text("report.closed") if snapshot.is_closed(subject.period) else ""
    published = text(
        "common.published", when=text.instant(local_time(snapshot.published_at, snapshot.settings.region.timezone))
    )
    parts.append(Section("", notes(closed, snapshot.settings.region.credit, published)))
    return document_of(snapshot, subject.name, text("report.heading", month=subject.question.when(text)), parts, text)


def document_of(snapshot: Snapshot, subject: str, title: str, parts: Sequence[Section], text: Text) -> Document:
    """With the workspace's marks and letterhead."""
    region = snapshot.settings.region
    letterhead = letterhead_of(snapshot.folder, snapshot.settings)
    published = local_time(snapshot.published_at, region.timezone)
    return Document(subject, title, parts, text, published, region.simulated, letterhead=letterhead)
