"""What words say of a value's averaging period."""

import re
from enum import IntEnum

from pm25core.variables import name_key


class Averaging(IntEnum):
    """In order of preference, for a table that has several. Those after DAY cannot be stored."""

    HOUR = 0  # or a part of one
    UNSTATED = 1
    DAY = 2
    RUNNING = 3
    HOURS = 4
    DAYS = 5
    MONTH = 6
    YEAR = 7
    EXTREME = 8


_H = r"_?(?:h|hrs?|hours?|g|std|小时|小時|시간)(?![a-z])"
# The first that matches counts: a "daily average (hourly floating)" is a running mean.
_WORDS = {
    Averaging.RUNNING: (
        r"rolling|running|moving|floating|sliding|nowcast|gleitend|glissant|m[oó]v[ie]l|medi[ae]_mobil"
        r"|(?:^|_)ma_?(?:8|12|24)(?!\d)|滑动|滑動|移动平均|移動平均|이동_?평균"
    ),
    Averaging.EXTREME: (
        r"(?:^|_)(?:max(?!_\d{3})|maxim(?:um|a)|minim(?:um|a)|percentile)(?:_|$)|最[大高小低]"
        r"|(?:sum|count)_of(?:_|$)|求和项|计数项|ly_min$"  # elsewhere, that is a minute
    ),
    Averaging.YEAR: r"annual|yearly|jahres|annuel|(?<![a-z])ann?ua|年平?均|연평균|^(?:1_?|p1)?y(?:ear)?$",
    Averaging.MONTH: r"monthly|monats|mensu[ae]l|mensil|月平?均|월평균|^(?:1_?)?month$",
    Averaging.DAYS: r"weekly|wochen|hebdomad|semanal|周平?均|^(?:1_?)?week$",
    Averaging.DAY: (
        rf"daily|(?<!\d)24{_H}|tages|journali|diari[oa]|giornalier|(?<!\d)日平?均|일평균|^(?:1_?|p1)?d(?:ay)?$"
    ),
    Averaging.HOURS: rf"(?<!\d)(?:[2-8]|12){_H}|(?:eight|three)_hour",
    Averaging.HOUR: rf"hourly|(?<!\d)0*1{_H}|one_hour|stunden|horaire|h?orari[oa]|小时|^hour$",
}
_MEAN = re.compile(
    r"^(means?|averages?|avg[a-z]*|moyennes?|promedios?|medi[ae]s?)$|mittel|uśredni|平均|均值|[年月日]均|평균"
)
# As a pivot table or a report names its values. A bare "Max" may head a row of summaries.
_NO_MEAN = re.compile(
    r"(?:ly|day)_(?:max|maxim(?:um|a)|minim(?:um|a))(?:_|$)|^(?:sum|count|max|min)_of_|求和项|计数项|日最[大高]"
)
_WORDS_BEFORE = 3
# Their digits are no numbers of hours.
_WITH_DIGITS = re.compile(r"(?:pm|mp)_?(?:2_?5|10)|[ns]o2|o3|m_?3")


def averaging_in(text: str) -> Averaging:
    key = _WITH_DIGITS.sub("", name_key(text)).strip("_")
    return next((each for each, words in _WORDS.items() if re.search(words, key)), Averaging.UNSTATED)


def averaging_of_means(line: str) -> set[Averaging]:
    """The periods that stand beside a word for a mean: `AVG 1 Hr.` or `daily averages`, but not `Daily report`."""
    words = name_key(line).split("_")
    found = set()
    for at in (at for at, word in enumerate(words) if _MEAN.search(word)):
        after = "_".join(words[at + 1 : at + 4])
        before = "_".join(words[max(at - _WORDS_BEFORE, 0) : at + 1])
        just_before = "_".join(words[max(at - 1, 0) : at + 1])
        nearest = [just_before, before]
        if re.match(r"([a-z]+_)?\d+_?h", after):
            nearest.insert(0, after)
        found.add(next((each for each in map(averaging_in, nearest) if each != Averaging.UNSTATED), Averaging.UNSTATED))
    found -= {Averaging.UNSTATED, Averaging.EXTREME}
    return found | {Averaging.EXTREME} if _NO_MEAN.search(name_key(line)) else found
