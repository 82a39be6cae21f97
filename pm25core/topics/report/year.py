"""What a year's report adds: compliance, the target, the trend and health."""

from dataclasses import replace

import pandas as pd

from pm25core.periods import Period
from pm25core.present.documents.model import Block, Chart, Listing, Paragraph, Section, cautions, notes
from pm25core.present.maps.scales import pm25_scale
from pm25core.present.tables import Table
from pm25core.topics.city.charts import trend_line
from pm25core.topics.city.figures import complete_months
from pm25core.topics.city.trend import seasonal_trend, trend_words
from pm25core.topics.exclusions.words import question_marks
from pm25core.topics.monitors.standing import chosen_monitors, monitor_standings
from pm25core.topics.monitors.table import standings_table
from pm25core.topics.monitors.words import verdict_words
from pm25core.topics.people import words as people_words
from pm25core.topics.people.charts import people_by_mean, people_in_steps
from pm25core.topics.people.figures import HealthQuestion, toll_of
from pm25core.topics.people.tables import avoidable_table, toll_table
from pm25core.topics.rankings.figures import standings
from pm25core.topics.rankings.statistics import COMPLETE, DAYS
from pm25core.topics.rankings.table import rank_table
from pm25core.topics.rankings.words import compliance_words
from pm25core.topics.report.charts import month_bars
from pm25core.topics.report.sections import OF_VERDICT
from pm25core.topics.report.subject import Subject
from pm25core.topics.targets import words as target_words
from pm25core.topics.targets.figures import city_years, year_up_to

_MOST_MONITORS = 200  # a longer list is the export's


def compliance(subject: Subject) -> Section:
    """The monitors' verdicts, and the places'."""
    snapshot, question, text = subject.snapshot, subject.question, subject.text
    answer = monitor_standings(snapshot, replace(question, basis="monitor"))
    monitors = chosen_monitors(answer, subject.place)
    blocks: list[Block] = [Paragraph(verdict_words(answer, monitors.index, text))] if len(monitors) else []
    ranks = rank_table(snapshot, question, text)
    ranks = ranks.only(subject.place) if subject.place in ranks.ids else ranks
    columns = [each for each in ranks.columns if each.kind in ("label", *OF_VERDICT)]
    if len(columns) > 1 and (not subject.place or subject.place in ranks.ids):
        table = Table([own for each in columns for own in each.in_files], ranks.marks)
        blocks.append(Listing(text("report.verdicts"), columns, table))
    if 0 < len(monitors) <= _MOST_MONITORS:
        table = standings_table(answer, monitors.sort_values(["city", "label"]), answer.editions[0], text)
        blocks.append(Listing.of(text("report.monitors"), table, text))
    suspect = text("report.suspect_year") if monitors["suspect_days"].any() else ""
    rules = text.sentences(compliance_words(answer.editions[0], question.basis, text), suspect)
    return Section(text("report.compliance"), blocks + notes(rules) * bool(blocks))


def target(subject: Subject) -> Section:
    snapshot, text = subject.snapshot, subject.text
    title = text("rankings.tab_target")
    question = year_up_to(subject.question, min(subject.period.last, snapshot.last_day))
    if question.pollutant != "pm25" or not (years := city_years(snapshot, question, subject.place or None)):
        return Section(title, [])
    method = notes(text("target.method") if years[0].so_far.remaining else "")
    if subject.place:
        return Section(title, [Paragraph(target_words.target_words(subject.name, years[0], text)), *method])
    table = Listing.of(title, target_words.target_table(snapshot, years, text), text)
    return Section(title, [Paragraph(target_words.overall_target_words(years, question, text)), table, *method])


def trend(subject: Subject) -> Section:
    """Month by month beside the year before; and over the years up to this one, where there are enough."""
    snapshot, question, text, year = subject.snapshot, subject.own_question, subject.text, subject.period
    basis = question.basis
    by_month = subject.own(standings(snapshot, replace(question, period=Period(year.first, year.last, "month"))).table)
    by_month = by_month.sort_values("period")
    by_month["month"] = [text.day(each.date(), "short_month_name") for each in pd.to_datetime(by_month["period"])]
    means = {text.period(year.year_before()): "previous_mean", text.period(year): f"{basis}_mean"}
    means = {name: column for name, column in means.items() if by_month[column].count()}
    columns = {"month": ("label", text("period.month"))} | {column: ("mean", name) for name, column in means.items()}
    columns |= {DAYS[basis]: ("count", text("column.days")), COMPLETE[basis]: ("complete", text("report.complete"))}
    caption = text("report.by_month", basis=text(f"basis.{basis}"))
    spec = month_bars(
        by_month["month"].tolist(), {name: by_month[each].to_numpy() for name, each in means.items()}, text
    )
    blocks: list[Block] = [
        Chart(caption, spec, Table.of(by_month, columns, text, question_marks(snapshot, question, text)))
    ]
    short = by_month.loc[by_month[f"{basis}_mean"].notna() & ~by_month[COMPLETE[basis]], "month"].tolist()
    blocks += notes(text("report.short_months", months=text.listing(short)) if short else "")
    months = complete_months(snapshot, subject.place, basis, question.left_out, question.pollutant)
    months = months[months.index <= pd.Timestamp(year.last)]
    found = seasonal_trend(months)
    blocks.append(Paragraph(trend_words(found, len(months), text)))
    if found:
        rows = found.months.rename_axis("month").reset_index()
        columns = {"month": ("day", text("period.month")), "adjusted": ("mean", text("report.adjusted"))}
        blocks.append(Chart(text("report.over_the_years"), trend_line(found, text), Table.of(rows, columns, text)))
        blocks += notes(text("city.trend_note", months=len(months)))
    return Section(text("report.trend"), blocks)


def health(subject: Subject) -> Section:
    text, place = subject.text, subject.place
    title = text("rankings.tab_health")
    year = subject.period.first.year
    own = toll_of(subject.snapshot, HealthQuestion(year, subject.own_question.level))
    if subject.question.pollutant != "pm25" or own.obstacle or pd.isna(own.table.at[place, "population"]):
        return Section(title, [])
    people = own.people_of(place)
    spec = people_by_mean(*people, own.limit, pm25_scale(subject.snapshot), text)
    columns = {"span": ("label", text("people.annual_mean")), "people": ("people", text("people.column_population"))}
    blocks: list[Block] = [
        Paragraph(people_words.toll_words(own, place, text)),
        *cautions(*people_words.cautions(own, place, text)),
        Paragraph(people_words.exposure_words(own, place, text)),
        Chart(text("people.who_breathes"), spec, Table.of(people_in_steps(*people, own.limit), columns, text)),
        Listing.of(text("people.avoided"), avoidable_table(own, place, text), text),
    ]
    if not place:
        of_cities = toll_table(toll_of(subject.snapshot, HealthQuestion(year)), text)
        blocks.append(Listing.of(text("report.tolls"), of_cities, text))
    kept = text("people.all_days") if subject.question.left_out else ""
    return Section(title, blocks + notes(text.sentences(people_words.method_words(own, place, text), kept)))
