"""One table's rows, from Redivis to a scratch file and from there, counted, into the store."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from ...core.arrays import Progress, stage
from .. import files, settings, store
from ..coding import Source
from ..store import TableInfo
from . import allowance, errors, http, redivis

_ARRIVING, _STAGES = 4, 5  # of the progress bar; storing takes the rest


@dataclass
class Transfer:
    table: redivis.RemoteTable
    info: TableInfo
    target: Path
    progress: Progress = None
    _rows: int = 0  # that the attempt under way has received

    def run(self) -> None:
        """A large table, or one that Redivis refuses as a CSV, comes through a read session."""
        if self.table.size < redivis.ANONYMOUS_BYTES:
            with suppress(errors.NeedsToken):
                return self.as_csv()
        try:
            return http.unsigned_first(self.in_session)
        except errors.NeedsToken as refusal:
            size = f"{self.table.size / settings.MEGABYTE:,.0f} MB"
            is_large = self.table.size >= redivis.ANONYMOUS_BYTES
            raise errors.NeedsToken(
                f"{self.table.name} is {size}. " * is_large + str(refusal)
            ) from None

    def as_csv(self) -> None:
        """As one CSV, which has no end marker and must be fetched afresh if it is cut.

        A cut inside the last row leaves the count right, so an unfinished row is never believed.
        After two, the rows are asked for as Arrow, in which a batch states its length.
        """
        unfinished = 0

        def attempt() -> None:
            nonlocal unfinished
            try:
                with self._scratch() as path:
                    if unfinished >= 2:
                        self._store_batches(redivis.batches(self.table), path)
                    elif redivis.save_csv(self.table, path, self._arrived):
                        self._store(path)
                    else:
                        unfinished += 1
                        raise self._incomplete("Its last row is unfinished.")
            except errors.Incomplete as error:
                raise http.Transient(error) from None

        http.retrying(attempt, partial(self._arrived, 0))

    def in_session(self, signed: bool) -> None:
        """Through a read session, whose streams resume at the row where they were cut."""
        with self._scratch() as path:
            streams = redivis.open_streams(self.table, signed)
            batches = (batch for stream in streams for batch in self._resumed(stream, signed))
            self._store_batches(batches, path)

    def _resumed(self, stream: str, signed: bool) -> Iterator[pa.RecordBatch]:
        rows = 0

        def reopen() -> Iterator[pa.RecordBatch]:
            batches = redivis.stream_batches(stream, rows, signed)
            return chain(list(islice(batches, 1)), batches)

        while True:
            batches = http.retrying(reopen, partial(self._arrived, self._rows))
            with suppress(http.Transient):  # a cut after the first batch uses up no attempt
                for batch in batches:
                    rows += len(batch)
                    yield batch
                return

    def _store_batches(self, batches: Iterator[pa.RecordBatch], path: Path) -> None:
        rows, writer = 0, None
        with path.open("wb") as file:
            for batch in batches:
                writer = writer or pa.ipc.new_stream(file, batch.schema)
                writer.write(batch)
                rows += len(batch)
                if rows > self.table.rows:
                    raise self._incomplete("More rows came than it has.")
                self._arrived(rows)
        if not rows:
            raise self._incomplete("No row came.")
        with pa.OSFile(str(path)) as saved:
            self._store(pa.ipc.open_stream(saved))

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A file to download to. The day's cap is charged first, and repaid what never came."""
        with files.workspace() as folder:
            self._rows = 0
            allowance.spend(self.table.size)
            try:
                yield folder / "rows"
            finally:
                allowance.spend(-round(self.table.size * (1 - self._share)))

    def _store(self, source: Source) -> None:
        stored = stage(self.progress, _ARRIVING, _STAGES)
        try:
            store.build(
                self.target, source, self.info, expected_rows=self.table.rows, progress=stored
            )
        except store.Malformed as error:
            raise self._incomplete(str(error)) from None

    @property
    def _share(self) -> float:
        return min(self._rows / max(self.table.rows, 1), 1)

    def _arrived(self, rows: int) -> None:
        self._rows = rows
        if arriving := stage(self.progress, 0, _STAGES, length=_ARRIVING):
            arriving(self._share)

    def _incomplete(self, reason: str) -> errors.Incomplete:
        message = f"{self.table.name} did not arrive whole, so it was not kept. {reason}"
        return errors.Incomplete(message)
