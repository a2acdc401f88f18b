"""SQLite: one writer that commits in batches, and a reader that never waits for it."""

import asyncio
import logging
import shutil
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import aiosqlite
import msgspec

from quarterdeck.model.approval import Approval
from quarterdeck.model.board import Entry
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.money import Allowance
from quarterdeck.model.plan import Plan
from quarterdeck.model.routing import Experience, Rating
from quarterdeck.model.rules import AuditEntry
from quarterdeck.model.schedule import Schedule, Template
from quarterdeck.model.search import Filter, Found
from quarterdeck.model.task import Attempt, CheckResult, Task
from quarterdeck.store import search
from quarterdeck.store.damage import damaged, find_damage, is_damage
from quarterdeck.store.ledger import LedgerReader
from quarterdeck.store.ledger_pruning import forgetting
from quarterdeck.store.rows import Statement, Storable, statement
from quarterdeck.store.schema import migrate

T = TypeVar("T")
_Write = tuple[list[Statement], asyncio.Future[None]]
_ENTRY = cast("type[Entry]", Entry)  # msgspec decodes a union as it does a type

RETRY_SECONDS = 0.25
LULL_TURNS, MAX_LULLS = 4, 8  # turns of the event loop with no write, and tries for those

log = logging.getLogger(__name__)


class Database:
    def __init__(
        self, path: Path, writer: aiosqlite.Connection, reader: aiosqlite.Connection
    ) -> None:
        self.path, self._writer, self._reader = path, writer, reader
        self.damage: QuarterdeckError | None = None  # once it is found, nothing more is written
        self.on_damage: Callable[[], None] = lambda: None
        self.ledger = LedgerReader(reader)
        self._queue: list[_Write] = []
        self._unindexed = search.BACKLOG  # saves of tasks; the last daemon may have left some
        self._flusher: asyncio.Task[None] | None = None
        self.trouble: str | None = None  # why writes are held up, other than by a lock
        self._failing = asyncio.Event()  # the last try to commit did, for either cause

    @classmethod
    async def open(cls, path: Path) -> "Database":
        try:
            if cause := find_damage(path):
                raise damaged(path, cause)
        except sqlite3.Error as error:
            raise _cannot_open(path, error) from error
        path.touch(0o600)
        writer = await aiosqlite.connect(path, isolation_level=None)
        try:
            await migrate(writer, path)
            await search.teach(writer)
            await writer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        except BaseException as error:
            await writer.close()
            if isinstance(error, sqlite3.Error):
                raise _cannot_open(path, error) from error
            raise
        return cls(path, writer, await aiosqlite.connect(path, isolation_level=None))

    def write(self, records: Iterable[Storable]) -> asyncio.Future[None]:
        """Store all or none, in the order of the calls. The future is done once that is durable."""
        records = list(records)
        written = self._write([statement(record) for record in records])
        self._unindexed += sum(isinstance(record, Task) for record in records)
        if self._unindexed > search.BACKLOG:
            self._index()
        return written

    def _index(self) -> None:
        self._unindexed = 0
        self._write(search.CATCH_UP)

    def forget(self, tasks: Sequence[int]) -> asyncio.Future[None]:
        return self._write(forgetting(tasks))

    def forget_board(self, before: float) -> asyncio.Future[None]:
        """The entries that ask nothing of anybody any more."""
        sql = "DELETE FROM board WHERE NOT active AND json_extract(record, '$.at') < ?"
        return self._write([(sql, (before,))])

    def _write(self, statements: list[Statement]) -> asyncio.Future[None]:
        done = asyncio.get_running_loop().create_future()
        self._queue.append((statements, done))
        self._flusher = self._flusher or asyncio.create_task(self._flush())
        return done

    @property
    def settled(self) -> bool:
        return self._flusher is None

    async def flushed(self) -> None:
        """Wait for the writes made so far, so that a read sees them."""
        if self._flusher:
            await asyncio.shield(self.write(()))

    async def held_up(self) -> str | None:
        """The trouble, unless the next try shows that it has passed."""
        if self.trouble:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.flushed(), 4 * RETRY_SECONDS)
        return self.trouble

    async def unless_stuck(self, work: Awaitable[T], seconds: float, then: str) -> T:
        """Gives `work` up, and says why, once writes have been held up for that long."""

        async def stuck() -> None:
            while await self._failing.wait():
                await asyncio.sleep(seconds)
                if self._failing.is_set():
                    return

        job, watch = asyncio.ensure_future(work), asyncio.create_task(stuck())
        try:
            await asyncio.wait([job, watch], return_when=asyncio.FIRST_COMPLETED)
            if job.done():
                return job.result()
            cause = self.trouble or "another program has locked the database"
            raise QuarterdeckError("not_saved", f"Nothing can be saved: {cause}. {then}")
        finally:
            job.cancel()
            watch.cancel()

    def note(self, error: BaseException) -> QuarterdeckError | None:
        """What to tell the operator, if that error shows the file to be damaged."""
        if not is_damage(error):
            return None
        if not self.damage:
            self.damage = damaged(self.path, error)
            log.error("%s", self.damage)
            self.on_damage()
        return self.damage

    async def close(self) -> None:
        if self.damage:
            return  # closing would copy the write-ahead log into it
        if not self._failing.is_set():
            await self.flushed()
        await self._reader.close()
        await self._writer.close()

    async def _flush(self) -> None:
        while self._queue:
            await self._lull()
            batch, self._queue = self._queue, []
            await self._store(batch)
        self._flusher = None

    async def _lull(self) -> None:
        """What a change sets off at once, such as the next package's start, is stored with it.

        Clients then never see the state in between.
        """
        for _ in range(MAX_LULLS):
            waiting = len(self._queue)
            for _ in range(LULL_TURNS):
                await asyncio.sleep(0)
            if len(self._queue) == waiting:
                return

    async def _store(self, batch: list[_Write]) -> None:
        if self.damage:
            for _, done in batch:
                done.set_exception(self.damage)
            return
        try:
            await self._commit([each for statements, _ in batch for each in statements])
        except (sqlite3.Error, OverflowError) as error:
            if self.note(error):
                await self._store(batch)
            elif len(batch) == 1:
                log.exception("The database refused a write")
                batch[0][1].set_exception(
                    QuarterdeckError("bad_database", f"Cannot save: {error}.")
                )
            else:  # the others are not to blame
                for write in batch:
                    await self._store([write])
        else:
            for _, done in batch:
                done.set_result(None)

    async def _commit(self, statements: list[Statement]) -> None:
        """A lock or a full disk passes, so the write waits for that instead of being dropped."""
        while statements:
            try:
                await self._writer.execute("BEGIN IMMEDIATE")
                for sql, values in statements:
                    await self._writer.execute(sql, values)
                await self._writer.commit()
                self.trouble = None
                self._failing.clear()
                return
            except (sqlite3.Error, OverflowError) as error:
                await self._writer.rollback()
                if not isinstance(error, sqlite3.OperationalError):
                    self.trouble = None
                    self._failing.clear()
                    raise
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    self.trouble = str(error)
                self._failing.set()
                await asyncio.sleep(RETRY_SECONDS)

    async def task(self, task_id: int) -> Task | None:
        return await self._one(Task, "SELECT record FROM tasks WHERE id = ?", task_id)

    async def newest_tasks(self, limit: int, before: int | None = None) -> list[Task]:
        sql = "SELECT record FROM tasks WHERE id < ? ORDER BY id DESC LIMIT ?"
        return await self._all(Task, sql, 1 << 62 if before is None else before, limit)

    async def find_tasks(self, wanted: Filter, limit: int, before: int | None) -> list[Found]:
        """Newest first."""
        if not (expression := search.expression(wanted)):
            return []
        if not self.trouble:
            if self._unindexed:
                self._index()
            await self.flushed()
        values = (expression, max(min(before or 1 << 62, 1 << 62), 0), limit)
        decode = msgspec.json.Decoder(Task).decode
        rows = await self._reader.execute_fetchall(search.FIND, values)
        return [Found(decode(record), search.excerpt(words, wanted.text)) for record, words in rows]

    async def tasks_ended(self, since: float, limit: int) -> list[Task]:
        """The last to end comes first."""
        end = "json_extract(record, '$.ended_at')"
        sql = f"SELECT record FROM tasks WHERE ended AND {end} > ? ORDER BY {end} DESC LIMIT ?"
        return await self._all(Task, sql, since, limit)

    async def unfinished_tasks(self) -> list[Task]:
        return await self._all(Task, "SELECT record FROM tasks WHERE NOT ended")

    async def plan(self, task_id: int) -> Plan:
        [plan] = await self._all(Plan, "SELECT record FROM plans WHERE task = ?", task_id)
        return plan

    async def attempts(self, task_id: int) -> list[Attempt]:
        await self.flushed()
        sql = "SELECT record FROM attempts WHERE task = ? ORDER BY rowid"
        return await self._all(Attempt, sql, task_id)

    async def approval(self, approval_id: int) -> Approval | None:
        await self.flushed()
        return await self._one(Approval, "SELECT record FROM approvals WHERE id = ?", approval_id)

    async def waiting_approvals(self) -> list[Approval]:
        return await self._all(Approval, "SELECT record FROM approvals WHERE waiting")

    async def audit(self, task_id: int | None, limit: int) -> list[AuditEntry]:
        await self.flushed()
        sql = "SELECT record FROM audit WHERE ?1 IS NULL OR task = ?1 ORDER BY id DESC LIMIT ?2"
        return await self._all(AuditEntry, sql, task_id, limit)

    async def last_id(self, table: Literal["tasks", "approvals"]) -> int:
        """Also of those that were pruned."""
        ids = f"SELECT max(id) AS id FROM {table} UNION SELECT value FROM flags WHERE name = ?"
        sql = f"SELECT CAST(coalesce(max(id), 0) AS TEXT) FROM ({ids})"
        return await self._one(int, sql, f"last_{table}") or 0

    async def receipt(self, command_id: str, result_type: type[T]) -> T | None:
        sql = "SELECT result FROM receipts WHERE command = ?"
        return await self._one(result_type, sql, command_id)

    async def baseline(self, key: str) -> tuple[CheckResult, ...] | None:
        """None after a day, since what checks depend on outside the tree changes too."""
        sql = "SELECT record FROM baselines WHERE key = ? AND at > ?"
        return await self._one(tuple[CheckResult, ...], sql, key, time.time() - 86400)

    async def board_entries(self, project: str, recent: int) -> list[Entry]:
        """Those that are active and the newest of the rest, oldest first."""
        rows = "SELECT id, record FROM board WHERE project = ?1 AND active"
        newest = f"SELECT * FROM ({rows} = 0 ORDER BY id DESC LIMIT ?2)"
        sql = f"SELECT record FROM ({rows} = 1 UNION ALL {newest}) ORDER BY id"
        return await self._all(_ENTRY, sql, project, recent)

    async def board_entry(self, entry_id: int) -> Entry | None:
        await self.flushed()
        return await self._one(_ENTRY, "SELECT record FROM board WHERE id = ?", entry_id)

    async def last_board_id(self) -> int:
        sql = "SELECT CAST(seq AS TEXT) FROM sqlite_sequence WHERE name = 'board'"
        return await self._one(int, sql) or 0

    async def learnt(self) -> list[Experience | Rating]:
        experience = await self._all(Experience, "SELECT record FROM experience")
        return [*experience, *await self._all(Rating, "SELECT record FROM ratings")]

    async def allowances(self) -> list[Allowance]:
        return await self._all(Allowance, "SELECT record FROM allowances")

    async def schedules(self) -> list[Schedule]:
        return await self._all(Schedule, "SELECT record FROM schedules ORDER BY id")

    async def last_schedule_id(self) -> int:
        sql = "SELECT CAST(seq AS TEXT) FROM sqlite_sequence WHERE name = 'schedules'"
        return await self._one(int, sql) or 0

    async def templates(self) -> list[Template]:
        await self.flushed()
        return await self._all(Template, "SELECT record FROM templates ORDER BY id")

    async def paused(self) -> bool:
        sql = "SELECT 1 FROM flags WHERE name = 'paused' AND value"
        return bool(await self._reader.execute_fetchall(sql))

    async def _all(self, kind: type[T], sql: str, *values: Any) -> list[T]:
        decode = msgspec.json.Decoder(kind).decode
        try:
            return [decode(row[0]) for row in await self._reader.execute_fetchall(sql, values)]
        except OverflowError:  # an id too large for SQLite names nothing
            return []

    async def _one(self, kind: type[T], sql: str, *values: Any) -> T | None:
        return next(iter(await self._all(kind, sql, *values)), None)


def _cannot_open(path: Path, error: sqlite3.Error) -> QuarterdeckError:
    full = shutil.disk_usage(path.parent).free < 1 << 20  # SQLite calls that an I/O error here
    cause = "the disk is full, so make room" if full else error
    message = f"Cannot open {path}: {cause}. The file was not changed."
    return QuarterdeckError("bad_database", message)
