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
        r"|滑动|滑動|移动平均|移動平均|이동_?평균"
    ),
    Averaging.EXTREME: (
        r"(?<![a-z])(?:max|maxim(?:um|a)|(?<!\d)(?<!\d_)min|minim(?:um|a)|percentile)(?![a-z])|最[大高小低]"
    ),
    Averaging.YEAR: r"annual|yearly|jahres|annuel|(?<![a-z])ann?ua|年平?均|연평균|^(?:1_?|p1)?y(?:ear)?$",
    Averaging.MONTH: r"monthly|monats|mensu[ae]l|mensil|月平?均|월평균|^(?:1_?)?month$",
    Averaging.DAYS: r"weekly|wochen|hebdomad|semanal|周平?均|^(?:1_?)?week$",
    Averaging.DAY: rf"daily|(?<!\d)24{_H}|tages|journali|diari[oa]|giornalier|日平?均|일평균|^(?:1_?|p1)?d(?:ay)?$",
    Averaging.HOURS: rf"(?<!\d)(?:[2-8]|12){_H}|(?:eight|three)_hour",
    Averaging.HOUR: rf"hourly|(?<!\d)0*1{_H}|one_hour|stunden|horaire|h?orari[oa]|小时|^hour$",
}
# Their digits are no numbers of hours.
_WITH_DIGITS = re.compile(r"(?:pm|mp)_?(?:2_?5|10)|[ns]o2|o3|m_?3")


def averaging_in(text: str) -> Averaging:
    key = _WITH_DIGITS.sub("", name_key(text)).strip("_")
    return next((each for each, words in _WORDS.items() if re.search(words, key)), Averaging.UNSTATED)
