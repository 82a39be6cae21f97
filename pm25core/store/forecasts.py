"""Forecasts as they were issued."""

from datetime import date, datetime

import pandas as pd

from pm25core.clock import utc_now
from pm25core.store.database import Database, append, insert, transaction, value


def save_issue(
    db: Database, issued: datetime, today: date, inputs: str, method: int, grade: str | None, forecasts: pd.DataFrame
) -> None:
    """Unless it is the latest already, as when its publication was lost."""
    if value(db, "SELECT arg_max(inputs, issue) FROM forecast_issues") == inputs:
        return
    with transaction(db):
        issue = value(db, "SELECT count(*) + 1 FROM forecast_issues")
        about = {"issued": issued, "today": today, "inputs": inputs, "method": method, "grade": grade}
        insert(db, "forecast_issues", issue=issue, made_at=utc_now(), **about)
        append(db, "forecasts", forecasts.assign(issue=issue))


def first_city_forecasts(db: Database, first: date, last: date) -> pd.DataFrame:
    """Cities' forecasts of some days. Of a day's issues the first counts, since later ones know more."""
    return db.execute(
        """FROM forecasts WHERE kind = 'city' AND day BETWEEN ? AND ?
           AND issue IN (SELECT min(issue) FROM forecast_issues GROUP BY today) ORDER BY issue, lead, place""",
        [first, last],
    ).df()
