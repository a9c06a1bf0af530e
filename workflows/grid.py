"""Finding room for a job on a flow's canvas."""

from collections.abc import Iterable, Sequence
from itertools import count

_WIDTH, _HEIGHT, _MARGIN, _COLUMNS = 260, 110, 60, 5


class Grid:
    def __init__(self, taken: Iterable[tuple[int, int]]) -> None:
        self._covered = {
            _cell(x + dx, y + dy)
            for x, y in taken
            for dx in (0, _WIDTH - 1)
            for dy in (0, _HEIGHT - 1)
        }

    def take_below(self, above: Sequence[tuple[int, int]]) -> tuple[int, int]:
        """The first cell that no job overlaps, in the rows under all of these places."""
        left = min((_cell(x, y)[0] for x, y in above), default=0)
        top = max((_cell(x, y + _HEIGHT - 1)[1] + 1 for x, y in above), default=0)
        cells = ((left + index % _COLUMNS, top + index // _COLUMNS) for index in count())
        column, row = next(cell for cell in cells if cell not in self._covered)
        self._covered.add((column, row))
        return _MARGIN + column * _WIDTH, _MARGIN + row * _HEIGHT


def _cell(x: int, y: int) -> tuple[int, int]:
    return (x - _MARGIN) // _WIDTH, (y - _MARGIN) // _HEIGHT
