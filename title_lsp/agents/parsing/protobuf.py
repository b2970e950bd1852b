"""Reads a protocol buffer by its field numbers, as far as it can be read."""

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Message:
    """A path has a field number for each level. What is missing is empty or 0."""

    def __init__(self, data: bytes) -> None:
        self._numbers: dict[int, int] = {}
        self._values: dict[int, list[bytes]] = {}
        position = 0
        while position < len(data):
            tag, position = _varint(data, position)
            if (kind := tag & 7) == _VARINT:
                self._numbers[tag >> 3], position = _varint(data, position)
            elif kind == _DELIMITED:
                length, position = _varint(data, position)
                self._values.setdefault(tag >> 3, []).append(data[position : position + length])
                position += length
            else:
                position += _FIXED_SIZES.get(kind, len(data))

    def values(self, *path: int) -> list[bytes]:
        """Every value at the path. Each field on the way may be repeated."""
        values = self._values.get(path[0], [])
        if len(path) == 1:
            return values
        return [inner for value in values for inner in Message(value).values(*path[1:])]

    def texts(self, *path: int) -> list[str]:
        return [value.decode(errors="replace") for value in self.values(*path)]

    def text(self, *path: int) -> str:
        return next(iter(self.texts(*path)), "")

    def message(self, *path: int) -> "Message":
        return Message(next(iter(self.values(*path)), b""))

    def number(self, field: int) -> int:
        return self._numbers.get(field, 0)


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    return 0, len(data)
