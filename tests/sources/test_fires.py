"""The source `fires`, against a stand-in with FIRMS's addresses."""

from datetime import timedelta

import pytest

from tests.support.fires import firms
from tests.support.region import make_workspace, ok, pm25, query
from tests.support.services import TODAY, configure
from tests.support.web import NOT_FOUND, Server


def detections(days, kind=None):
    return firms(*(("N20", f"{day} 05:00", 116.2, 35 + day.day / 60, 3) for day in days), kind=kind)


@pytest.fixture
def service():
    """NOAA-21 has ended, and only China has a yearly file."""

    def answer(request):
        if request.path.startswith("/active_fire/noaa-20-viirs-c2/csv/J1_VIIRS_C2_Russia_Asia_"):
            return detections(TODAY - timedelta(back) for back in range(8 if "7d" in request.path else 3))
        if request.path == "/country/viirs-jpss1/2025/viirs-jpss1_2025_China.csv":
            return detections((TODAY.replace(2025) + timedelta(30 * each) for each in range(11)), kind=0)
        return NOT_FOUND

    with Server(answer) as running:
        yield running


def test_the_last_week_and_last_year_come_and_the_days_between_stay_unknown(service, tmp_path, clock):
    folder = make_workspace(tmp_path)
    configure(folder, use=["fires"], start_days=30, fires_url=f'"{service.url}"')
    assert "Russia Asia" in pm25("doctor", folder).output
    assert "Gave up" not in ok("run", folder).output
    assert [len(service.asked(part)) for part in ("J1_VIIRS_C2_Russia_Asia_7d", "2025_China")] == [1, 1]
    years = dict(query(folder, "SELECT year(day), count(*) FROM fire_days GROUP BY ALL"))
    assert years == {2025: 365, 2026: 7}
    service.requests.clear()
    ok("run", folder)
    assert service.requests == []


@pytest.mark.parametrize("reply", [NOT_FOUND, "<html>Moved</html>"])
def test_a_moved_address_is_named(service, tmp_path, clock, reply):
    folder = make_workspace(tmp_path)
    configure(folder, use=["fires"], start_days=2, fires_url=f'"{service.url}"')
    service.answer = lambda request: reply
    result = pm25("run", folder)
    assert result.status == 1 and "sources.fires_url" in result.output
