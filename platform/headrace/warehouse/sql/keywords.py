"""The keywords that tell a table or a function call from what only looks like one."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


QUERY_STARTS = _words("select table values")
SET_OPERATIONS = _words("except intersect union")
ENDS_OF_FROM = SET_OPERATIONS | _words(
    "do fetch for group having limit offset order returning where window"
)
CALLED_WITHOUT_BRACKETS = _words(
    "current_date current_time current_timestamp localtime localtimestamp"
)
_TYPES_WITH_SIZES = _words("""
    bit char character dec decimal float interval nchar numeric second time timestamp timestamptz
    timetz varbit varchar varying
""")
_BEFORE_BRACKETS = _words("""
    all and any array as asymmetric between both by case columns conflict cube default distinct else
    escape exists filter first from groups ilike in insert join lateral leading like next not on
    only operator or over overlaps passing placing range repeatable rollup row rows select set sets
    similar some symmetric then to trailing using value values variadic when zone
""")
# A bracket after one of these is no call, or only that of a conversion.
NOT_CALLS = ENDS_OF_FROM | _TYPES_WITH_SIZES | _BEFORE_BRACKETS
