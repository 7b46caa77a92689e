"""Write TensorBoard event files.

TensorBoard's own writer checksums in pure Python, which takes longer than most of our runs, and
it cannot go back to a checkpoint. So the records, which are simple, are framed here.
"""

import os
import struct
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

import google_crc32c
import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import DATA_CLASS_SCALAR, Summary
from tensorboard.plugins.custom_scalar import layout_pb2
from tensorboard.plugins.hparams import metadata, plugin_data_pb2

from maze_gym.arrays import Array

from .tags import description, with_repeats

_NAME = "events.out.tfevents.maze-gym"  # In format 1, this was the whole name.
_BINS = 30
_LENGTH, _CHECKSUM = struct.Struct("<Q"), struct.Struct("<I")

HParams = Mapping[str, bool | float | str]


def event_path(folder: Path) -> Path | None:
    """Our event file in `folder`, if it has one."""
    return max(folder.glob(f"{_NAME}*"), default=None)


class EventFile:
    """Appends to the event file in `folder`, first cutting it to `keep` bytes if that is given."""

    def __init__(self, folder: Path, keep: int | None = None) -> None:
        # TensorBoard remembers how far it has read a file of each name, so no name is used twice.
        self._path = event_path(folder) or folder / f"{_NAME}.{time.time_ns()}"
        self._file = self._path.open("ab")
        kept = list(_records(self._path.read_bytes()[:keep]))
        if (end := kept[-1][1] if kept else 0) < self._file.tell():
            self._file.truncate(end)
        # An open TensorBoard reads on from the byte where it was, so a resumed run must write as
        # many as it did before. That is why it describes no curve a second time.
        self._tags = set(_last_steps(kept))
        self._rows: dict[tuple[str, ...], _Row] = {}
        if not kept:
            self._write(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        tags = tuple(values)
        if row := self._rows.get(tags):
            self._write(row.filled(step, values))
            return
        # A file of format 1 has no repeats so far, and they must not begin half way.
        sources = {tag: tag for tag in tags} if self._path.name == _NAME else with_repeats(tags)
        self._rows[tags] = _Row(sources)
        event = _Row(sources).filled(step, values)
        for value in event.summary.value:
            if value.tag not in self._tags:
                self._tags.add(value.tag)
                value.metadata.summary_description = description(value.tag)
                # Without these two, TensorBoard's fast loader drops the description.
                value.metadata.plugin_data.plugin_name = "scalars"
                value.metadata.data_class = DATA_CLASS_SCALAR
        self._write(event)

    def image(self, step: int, tag: str, encoded: bytes, size: tuple[int, int]) -> None:
        """A PNG or an animated GIF."""
        image = Summary.Image(width=size[0], height=size[1], encoded_image_string=encoded)
        self._value(step, tag=tag, image=image)

    def histogram(self, step: int, tag: str, values: Array) -> None:
        values = values.astype(float).ravel()
        # A margin keeps the bins apart where all values are equal, or nearly so.
        low, high = values.min(), values.max()
        counts, edges = np.histogram(values, _BINS, (low, high + 1e-6 * (abs(high) or 1)))
        shape = {"bucket_limit": edges[1:], "bucket": counts, "min": low, "max": edges[-1]}
        self._value(step, tag=tag, histo={**shape, "num": len(values), "sum": values.sum()})

    def hparams(self, values: HParams, name: str = "") -> None:
        """A row of the HParams tab, which goes by the run's name unless it is given another.

        TensorBoard heeds only a run's first row. No columns are declared: it would take them from
        one run alone, whereas left to itself it gathers them from all.
        """
        if metadata.SESSION_START_INFO_TAG in self._tags:
            return
        self._tags.add(metadata.SESSION_START_INFO_TAG)
        session = plugin_data_pb2.SessionStartInfo(group_name=name, start_time_secs=time.time())
        for key, value in values.items():
            if isinstance(value, bool):
                session.hparams[key].bool_value = value
            elif isinstance(value, str):
                session.hparams[key].string_value = value
            else:
                session.hparams[key].number_value = value
        content = plugin_data_pb2.HParamsPluginData(session_start_info=session)
        self._value(
            0,
            tag=metadata.SESSION_START_INFO_TAG,
            metadata=metadata.create_summary_metadata(content),
            tensor=metadata.NULL_TENSOR,
        )

    def bands(self, edges: Mapping[str, list[str]]) -> None:
        """Lay out the Custom Scalars tab: each tag as a line between its two edge tags."""
        charts = [
            {"title": tag, "margin": {"series": [{"value": tag, "lower": low, "upper": high}]}}
            for tag, (low, high) in edges.items()
        ]
        layout = layout_pb2.Layout(
            category=[{"title": "Mean and band over seeds", "chart": charts}]
        )
        self._value(
            0,
            tag="custom_scalars__config__",
            metadata={"plugin_data": {"plugin_name": "custom_scalars"}},
            tensor={"dtype": "DT_STRING", "string_val": [layout.SerializeToString()]},
        )

    def flush(self) -> int:
        """Let TensorBoard see everything so far. Returns the length of the file."""
        self._file.flush()
        return os.fstat(self._file.fileno()).st_size

    def sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _value(self, step: int, **value: object) -> None:
        self._write(Event(wall_time=time.time(), step=step, summary={"value": [value]}))

    def _write(self, event: Event) -> None:
        data = event.SerializeToString()
        length = _LENGTH.pack(len(data))
        self._file.write(length + _checksum(length) + data + _checksum(data))


class _Row:
    """An event for one set of tags. Filling it in again is much quicker than building another."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._event = Event()
        add = self._event.summary.value.add
        self._slots = [(add(tag=tag), source) for tag, source in sources.items()]

    def filled(self, step: int, values: Mapping[str, float]) -> Event:
        self._event.wall_time, self._event.step = time.time(), step
        for slot, source in self._slots:
            slot.simple_value = values[source]
        return self._event


def last_steps(folder: Path) -> dict[str, int]:
    """How far each tag in the folder's event file has come."""
    path = event_path(folder)
    return _last_steps(_records(path.read_bytes())) if path else {}


def _last_steps(records: Iterable[tuple[bytes, int]]) -> dict[str, int]:
    events = (Event.FromString(data) for data, _ in records)
    return {value.tag: event.step for event in events for value in event.summary.value}


def _records(content: bytes) -> Iterator[tuple[bytes, int]]:
    """Each record's data and where it ends, up to the first that is cut off or damaged."""
    end = 0
    while (start := end + _LENGTH.size + _CHECKSUM.size) <= len(content):
        stop = start + _LENGTH.unpack_from(content, end)[0]
        data, end = content[start:stop], stop + _CHECKSUM.size
        if content[stop:end] != _checksum(data):
            return
        yield data, end


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return _CHECKSUM.pack((((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF)
