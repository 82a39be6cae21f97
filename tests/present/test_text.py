import pickle
import re
from datetime import date
from string import Formatter

from pm25core.errors import RefusedFile
from pm25core.locales import catalogue, own_words
from pm25core.periods import Period, period_of
from pm25core.present.text import Text, percent
from pm25core.reasons import Reason, wordings
from tests.support.shared import ROOT


def test_both_languages_have_the_same_keys_and_blanks():
    english, chinese = (
        {
            key.removesuffix("_one").removesuffix("_other"): {
                part[1:3] for part in Formatter().parse(words.replace("{limit_word}", "")) if part[1]
            }
            for key, words in own_words(language).items()
        }
        for language in ("en", "zh")
    )
    assert english == chinese


def test_every_reason_has_the_same_blanks_in_both_languages_and_every_code_in_the_source_exists():
    english, chinese = (
        {code: {part[1:] for part in Formatter().parse(words) if part[1]} for code, words in wordings(language).items()}
        for language in ("en", "zh")
    )
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "pm25core").rglob("*.py"))
    assert english == chinese
    assert set(re.findall(r'Reason\(\s*"(\w+)"', sources)) <= english.keys()
    only_in_stored_data = {"no_header", "no_pm25_row", "other_quantity", "unknown_encoding", "wide_table_as_pm25"}
    only_in_stored_data |= {"day_of_thousandths", "stuck_readings_left_out", "missing_columns_garbled"}
    assert {code for code in english if f'"{code}"' not in sources} == only_in_stored_data


def test_a_reason_survives_storage_and_other_processes_and_is_worded_to_its_depth():
    reason = Reason("in_sheet", sheet='a "b" {c}', reason=RefusedFile(Reason("too_many_cells", cells=1200, limit=5)))
    for copy in (Reason.decode(reason.stored), pickle.loads(pickle.dumps(reason))):
        assert copy == """Sheet 'a "b" {c}': It has 1,200 cells to read; the limit is 5. Cut it into tiles."""
        assert copy.words("zh").startswith('工作表“a "b" {c}”：需要读取 1,200 个格点')


def test_counts_take_the_plural_of_their_language():
    assert [Text().count("day", count) for count in (0, 1, 2)] == ["0 days", "1 day", "2 days"]
    assert Text("zh").count("day", 1) == "1 天"


def test_every_key_that_the_code_names_exists():
    files = [
        path
        for folder in ("pages", "pm25core/ui", "pm25core/present", "pm25core/topics")
        for path in (ROOT / folder).rglob("*")
    ]
    sources = "".join(path.read_text(encoding="utf-8") for path in files if path.suffix in (".py", ".html"))
    sections = "|".join({key.partition(".")[0] for key in catalogue("en")})
    named = set(re.findall(rf'"((?:{sections})\.(?!html|css|tif|json)\w+)"', sources))
    assert len(named) > 200 and named <= catalogue("en").keys()


def test_dates_and_people_read_naturally():
    winter, days = period_of(date(2019, 1, 5), "season"), Period(date(2019, 1, 10), date(2019, 1, 14))
    assert [Text("zh").period(each) for each in (winter, days)] == ["2018/19年冬季", "2019年1月10日至1月14日"]
    assert [Text(language).people(123_456_789) for language in ("en", "zh")] == ["123M", "1.23亿"]
    assert [Text().people(count) for count in (41.6, 1234)] == ["42", "1,200"]
    assert [percent(share) for share in (0, 0.002, 0.998, 1)] == ["0%", "<1%", ">99%", "100%"]
