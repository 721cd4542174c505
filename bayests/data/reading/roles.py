"""What a column's name tells of the time."""

import re

from bayests.data.reading.dates import fold

_NAMES = {
    "date": "date dates datum fecha data ds datetime timestamp time timeperiod refdate refperiod "
    "observationdate obsdate sasdate zeit tijd perioden yearmonth yyyymm yyyymmdd decimaldate "
    "ts epoch unix unixtime opentime 日付 日期",
    "year": "year years yr yyyy yy jahr annee ano anno jaar ar 年",
    "month": "month mon mo mm mn monat mois mes mese maand 月",
    "quarter": "quarter qtr quartal trimestre",
    "period": "period periode periodo",
    "week": "week wk woche semaine yearweek yyyyww",
    "day": "day dy dd tag jour dia 日",
    "doy": "doy dayofyear",
    "hour": "hour hr hh stunde heure hora",
    "minute": "minute min",
    "counter": "t step index obs observation row rownames unnamed",
}
_BY_NAME = {name: role for role, names in _NAMES.items() for name in names.split()}
#: The roles, from the one that tells most.
ROLES = tuple(_NAMES)


def role_of(name: str) -> str | None:
    """What a column of this name tells of the time, if anything."""
    return _BY_NAME.get(re.sub(r"[(\[].*|: 0$|[\s_./#<>-]", "", fold(name[:60])))
