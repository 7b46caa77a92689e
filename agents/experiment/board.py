"""Write TensorBoard event files.

TensorBoard's own writer checksums in pure Python, which takes longer than most of our runs, and
it cannot go back to a checkpoint. So the records, which are simple, are framed here.
"""

import os
import struct
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import google_crc32c
import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.custom_scalar import layout_pb2
from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2

from maze_gym.arrays import Array

EVENTS = "events.out.tfevents.maze-gym"

_BINS = 30


class Board:
    """Appends to the event file in `folder`, first cutting it to `keep` bytes if that is given."""

    def __init__(self, folder: str | os.PathLike[str], keep: int | None = None) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        self._path = Path(folder) / EVENTS
        self._file = self._path.open("ab")
        if keep is not None:
            self._file.truncate(keep)
        if self.flush() == 0:
            self._write(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        event = Event(wall_time=time.time(), step=step)
        add = event.summary.value.add
        for tag, value in values.items():
            add(tag=tag, simple_value=value)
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

    def hparams(
        self, name: str, values: Mapping[str, Any], kinds: Mapping[str, Any], metrics: Iterable[str]
    ) -> None:
        """TensorBoard takes its columns from one run alone, so `kinds` covers other agents' too."""
        types = {
            bool: api_pb2.DATA_TYPE_BOOL,
            int: api_pb2.DATA_TYPE_FLOAT64,
            float: api_pb2.DATA_TYPE_FLOAT64,
        }
        experiment = {
            "hparam_infos": [
                {"name": key, "type": types.get(kind, api_pb2.DATA_TYPE_STRING)}
                for key, kind in kinds.items()
            ],
            "metric_infos": [{"name": {"tag": tag}} for tag in metrics],
        }
        session = plugin_data_pb2.SessionStartInfo(group_name=name, start_time_secs=time.time())
        for key, value in values.items():
            if kinds[key] is bool:
                session.hparams[key].bool_value = value
            elif kinds[key] in types:
                session.hparams[key].number_value = value
            else:
                session.hparams[key].string_value = str(value)
        for tag, content in [
            (metadata.EXPERIMENT_TAG, {"experiment": experiment}),
            (metadata.SESSION_START_INFO_TAG, {"session_start_info": session}),
        ]:
            about = metadata.create_summary_metadata(plugin_data_pb2.HParamsPluginData(**content))
            self._value(0, tag=tag, metadata=about, tensor=metadata.NULL_TENSOR)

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

    def _value(self, step: int, **value: Any) -> None:
        self._write(Event(wall_time=time.time(), step=step, summary={"value": [value]}))

    def _write(self, event: Any) -> None:
        data = event.SerializeToString()
        length = struct.pack("<Q", len(data))
        self._file.write(length + _checksum(length) + data + _checksum(data))


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF)
