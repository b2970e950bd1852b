"""Decodes records into structs, which skips the fields that the struct does not name."""

import json
from functools import cached_property
from io import BytesIO
from typing import Generic, TypeVar, cast

import msgspec
from msgspec import inspect

from title_lsp.agents.parsing.transcript import Progress, Transcript, parse_records
from title_lsp.json_values import Record

T = TypeVar("T", bound=msgspec.Struct)


class LenientDecoder(Generic[T]):
    """A value of the wrong type becomes None, so each field of the struct must allow None."""

    def __init__(self, struct: type[T]) -> None:
        self._struct = struct
        self._decode = msgspec.json.Decoder(struct).decode

    def in_line(self, line: bytes) -> list[T]:
        try:
            return [self._decode(line)]
        except (ValueError, RecursionError):
            return [self.fitted(record) for record in parse_records(line)]

    def fitted(self, record: Record) -> T:
        return cast(T, _fitted(record, self._type))

    def read(self, transcript: Transcript, progress: Progress, stop: int) -> list[tuple[T, int]]:
        """The records of `Transcript.lines`, each with the end of its line."""
        records: list[tuple[T, int]] = []
        for block in transcript.blocks(progress, stop):
            end = progress.offset - len(block)
            for line in BytesIO(block):
                end += len(line)
                for record in self.in_line(line):
                    records.append((record, end))
        return records

    @cached_property
    def _type(self) -> inspect.Type:
        return inspect.type_info(self._struct)


def _fitted(value: object, kind: inspect.Type) -> object:
    match kind, value:
        case inspect.UnionType(types=kinds), _:
            fits = (_fitted(value, each) for each in kinds)
            return next((fit for fit in fits if fit is not None), None)
        case inspect.StructType(cls=struct, fields=fields), dict(members):
            return struct(*(_fitted(members.get(each.encode_name), each.type) for each in fields))
        case inspect.ListType(item_type=item_kind), list(items):
            return [fit for item in items if (fit := _fitted(item, item_kind)) is not None]
        case inspect.RawType(), _:
            return msgspec.Raw(json.dumps(value))
        case (inspect.StrType(), str()) | (inspect.BoolType(), bool()) | (inspect.AnyType(), _):
            return value
    return None
