"""The outlook beside the pretrained model Chronos-2, on the same rows: `python -m benchmarks.pretrained`.

It needs `pip install chronos-forecasting`, which the product does not, and fetches the model from Hugging Face.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.report import write_table
from benchmarks.tables import BTH, po_valley, thailand
from pm25core import make_forecaster
from pm25core.analysis.accuracy import rmse

LEADS = (1, 2, 3)
_CONTEXT_DAYS = 365


@dataclass(frozen=True)
class Case:
    table: pd.DataFrame
    weather: list[str]  # both models are given what happened
    monitor_step: int  # every so many are scored
    first_issue: str
    issue_step: int

    @property
    def issues(self) -> pd.DatetimeIndex:
        """The last measured day of each."""
        last = self.table["date"].max() - pd.Timedelta(days=max(LEADS))
        return pd.date_range(self.first_issue, last, freq=f"{self.issue_step}D")

    def targets(self, issue: pd.Timestamp) -> pd.DataFrame:
        scored = sorted(self.table["station_id"].unique())[:: self.monitor_step]
        rows = self.table.assign(lead=(self.table["date"] - issue).dt.days)
        return rows[rows["lead"].isin(LEADS) & rows["station_id"].isin(scored)]


def cases() -> dict[str, Case]:
    po = pd.concat([po_valley(2019), po_valley(2020)], ignore_index=True).dropna(subset="pm25")
    bth = pd.read_csv(BTH, parse_dates=["date"])
    return {
        "BTH with weather, every eighth monitor": Case(bth, ["pblh", "rh", "wind", "precip"], 8, "2015-04-01", 6),
        "Po valley, no weather, every fourth": Case(po, [], 4, "2019-06-01", 9),
        "Thailand, no weather, every monitor": Case(thailand(), [], 1, "2019-06-01", 11),
    }


def ours(case: Case) -> pd.Series:
    """Fitted anew at each issue, to every monitor's past."""
    forecasts = []
    for issue in case.issues:
        history = case.table[case.table["date"] <= issue]
        forecasts.append(make_forecaster(case.weather).fit(history).predict(history, case.targets(issue))["pm25"])
    return pd.concat(forecasts)


def chronos(case: Case) -> pd.Series:
    """From a year of each monitor's √PM2.5. The forecast is the mean of the squared quantiles."""
    from chronos import Chronos2Pipeline

    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    wide = case.table.pivot(index="date", columns="station_id", values=["pm25", *case.weather]).asfreq("D")
    forecasts = []
    for issue in case.issues:
        past = wide[:issue].tail(_CONTEXT_DAYS)
        ahead = wide[issue:].iloc[1 : 1 + max(LEADS)]
        targets = case.targets(issue)
        targets = targets[targets["station_id"].map(past["pm25"].count()) > 0]
        stations = pd.Index(targets["station_id"].unique())
        if stations.empty:
            continue
        inputs = [
            {
                "target": np.sqrt(past["pm25", station].clip(lower=0).to_numpy()),
                "past_covariates": {name: past[name, station].to_numpy() for name in case.weather},
                "future_covariates": {name: ahead[name, station].to_numpy() for name in case.weather},
            }
            for station in stations
        ]
        levels = np.arange(0.05, 1, 0.1).round(2).tolist()
        quantiles, _ = pipeline.predict_quantiles(inputs, max(LEADS), levels)
        means = np.array([(each[0].numpy().clip(0) ** 2).mean(axis=1) for each in quantiles])  # (stations, leads)
        forecasts.append(
            pd.Series(means[stations.get_indexer(targets["station_id"]), targets["lead"] - 1], targets.index)
        )
    return pd.concat(forecasts)


def main() -> None:
    rows = []
    for label, case in cases().items():
        targets = pd.concat(map(case.targets, case.issues))
        scored = targets.assign(ours=ours(case), theirs=chronos(case)).dropna(subset=["pm25", "ours", "theirs"])
        own, other = (
            np.array([rmse(each["pm25"], each[name]) for _, each in scored.groupby("lead")])
            for name in ("ours", "theirs")
        )
        figures = [", ".join(f"{each:.2f}" for each in errors) for errors in (own, other)]
        rows.append([label, *figures, ", ".join(f"{each:+.1%}" for each in own / other - 1)])
    write_table("accuracy.md", "pretrained", ["data", "the outlook", "Chronos-2", "difference"], rows)


if __name__ == "__main__":
    main()
