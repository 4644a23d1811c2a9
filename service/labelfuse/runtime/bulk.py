"""Statements that take a whole batch of rows as one JSON parameter.

One parameter keeps the SQL text fixed, so it is prepared once, and no batch is too large to bind.
Each statement is built for both Postgres and SQLite, so its caller need not know which it has.
Each also has a form that serves many projects at once.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import orjson
from sqlalchemy import Connection, CursorResult, Double, Row, Select, Table, TextClause, text

from labelfuse.runtime.tables import Label

Rows = Sequence[Sequence[Any]]
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

POSTGRES = "postgresql"
SQLITE = "sqlite"

_ROWS_AT_ONCE = 2_000
_GATHERED = "gathered writes"
_POSTGRES_TYPES = {str: "text", int: "bigint", float: "double precision"}


def singly(keys: Iterable[Any]) -> Rows:
    """Rows of one cell each."""
    return [(key,) for key in keys]


def of_each(keys: Mapping[int, Iterable[Any]]) -> dict[int, Rows]:
    """Give rows of one cell each, for each of several projects."""
    return {project_id: singly(its_keys) for project_id, its_keys in keys.items()}


def whole(project_ids: Iterable[int]) -> dict[int, Rows]:
    """For a statement that has no key but the project."""
    return {project_id: [()] for project_id in project_ids}


def batch(dialect: str, table: Table, columns: Sequence[str], parameter: str = "rows") -> str:
    """SQL for a parameter's rows as a table named `batch`, typed like these columns."""
    cells = []
    for index, name in enumerate(columns):
        kind = table.c[name].type
        if dialect == POSTGRES and kind is Label:
            cell = f"NULLIF(value -> {index}, 'null')"
        elif dialect == POSTGRES:
            cell = f"CAST(value ->> {index} AS {_POSTGRES_TYPES[kind.python_type]})"
        else:
            cell = f"json_extract(value, '$[{index}]')"
            cell = f"parse_real({cell})" if isinstance(kind, Double) else cell
        cells.append(f"{cell} AS {name}")
    as_jsonb = f"jsonb_array_elements(CAST(:{parameter} AS jsonb))"
    rows = as_jsonb if dialect == POSTGRES else f"json_each(:{parameter})"
    return f"(SELECT {', '.join(cells) or 1} FROM {rows}) AS batch"


def among(dialect: str, query: str) -> str:
    """SQL for being one of a query's values, in a form that uses an index."""
    return f"= ANY(ARRAY({query}))" if dialect == POSTGRES else f"IN ({query})"


def matching(
    dialect: str, table: Table, keys: Sequence[str], *, lock: bool = False, across: bool = False
) -> str:
    """SQL for the project's rows, named `found`, whose keys are in the batch.

    Both forms force one index probe per key, in the batch's order. Left to choose, a planner
    with stale statistics scans the project.
    """
    rows, project = source(dialect, table, keys, across)
    match = " AND ".join(
        [f"found.project_id = {project}", *(f"found.{key} = batch.{key}" for key in keys)]
    )
    if dialect == SQLITE:
        return f"{rows} CROSS JOIN {table.name} AS found{_index_for(table, keys)} ON {match}"
    fence = "FOR UPDATE" if lock else "OFFSET 0"
    probe = f"SELECT * FROM {table.name} AS found WHERE {match} {fence}"
    return f"{rows} CROSS JOIN LATERAL ({probe}) AS found"


def _index_for(table: Table, keys: Sequence[str]) -> str:
    """SQLite would scan the project by its primary key, rather than use an index and the table."""
    wanted = ["project_id", *keys]
    if table.primary_key.columns.keys()[: len(wanted)] == wanted:
        return ""
    whole = (one for one in table.indexes if one.dialect_options[SQLITE]["where"] is None)
    fitting = [str(one.name) for one in whole if one.columns.keys()[: len(wanted)] == wanted]
    return f" INDEXED BY {min(fitting)}" if fitting else ""


def source(dialect: str, table: Table, columns: Sequence[str], across: bool) -> tuple[str, str]:
    """SQL for the batch, and for the project of each of its rows."""
    if across:
        return batch(dialect, table, [*columns, "project_id"]), "batch.project_id"
    return batch(dialect, table, columns), ":project_id"


class BulkStatement:
    def __init__(
        self,
        sql: dict[str, str],
        *,
        reals: Sequence[int] = (),
        across: dict[str, str] | None = None,
    ) -> None:
        """In the SQL for `across`, each row that is given or returned ends in its project's id."""
        self._sql: dict[str, TextClause] = {dialect: text(one) for dialect, one in sql.items()}
        self._across = {dialect: text(one) for dialect, one in (across or {}).items()}
        self._reals = frozenset(reals)

    def __call__(
        self, connection: Connection, project_id: int, rows: Rows, **others: Any
    ) -> CursorResult[*tuple[Any, ...]]:
        return self._run(connection, self._sql, rows, project_id=project_id, **others)

    def across(
        self, connection: Connection, rows: Mapping[int, Rows], **others: Any
    ) -> dict[int, Rows]:
        """Run it once for several projects, and give each the rows that are returned for it."""
        found: dict[int, Any] = {project_id: [] for project_id in rows}
        if len(rows) == 1:
            ((project_id, its_rows),) = rows.items()
            result = self(connection, project_id, its_rows, **others)
            return {project_id: _all_rows(result)} if result.returns_rows else found
        if joined := [(*row, number) for number in sorted(rows) for row in rows[number]]:
            result = self._run(connection, self._across, joined, **others)
            for row in _all_rows(result) if result.returns_rows else ():
                found[row[-1]].append(row[:-1])
        return found

    def write(self, connection: Connection, project_id: int, rows: Rows) -> None:
        """Run it now, or at the end of an enclosing `gathering`."""
        if not rows:
            return
        if (gathered := connection.info.get(_GATHERED)) is None:
            self(connection, project_id, rows)
        else:
            gathered.setdefault(self, {}).setdefault(project_id, []).extend(rows)

    def _run(
        self, connection: Connection, sql: dict[str, TextClause], rows: Rows, **others: Any
    ) -> CursorResult[*tuple[Any, ...]]:
        dialect = connection.dialect.name
        if dialect == SQLITE and self._reals:
            # SQLite's own parser can be off by a bit, and then a resend would look like an edit.
            rows = [
                [
                    repr(cell) if index in self._reals and cell is not None else cell
                    for index, cell in enumerate(row)
                ]
                for row in rows
            ]
        return connection.execute(sql[dialect], {"rows": orjson.dumps(rows).decode(), **others})


def _all_rows(result: CursorResult[*tuple[Any, ...]]) -> Sequence[AnyRow]:
    """The driver holds the interpreter while it unpacks rows, so many are taken in turns."""
    if result.rowcount <= _ROWS_AT_ONCE:
        return result.all()
    return [row for part in result.partitions(_ROWS_AT_ONCE) for row in part]


@contextmanager
def gathering(connection: Connection) -> Iterator[None]:
    """Hold back each `write` until the block ends, and then run it once for all its projects."""
    info = connection.info
    gathered = info[_GATHERED] = dict[BulkStatement, dict[int, Rows]]()
    try:
        yield
    finally:
        del info[_GATHERED]
    for statement, rows in gathered.items():
        statement.across(connection, rows)


def statement(sql: Callable[[str, bool], str], *, reals: Sequence[int] = ()) -> BulkStatement:
    """`sql` is given the dialect, and whether the batch has rows of several projects."""
    alone, across = ({one: sql(one, many) for one in (POSTGRES, SQLITE)} for many in (False, True))
    return BulkStatement(alone, reals=reals, across=across)


def select(
    table: Table, columns: Sequence[str], *, by: Sequence[str], lock: bool = False
) -> BulkStatement:
    """Read these columns of the rows whose `by` columns are in the batch."""

    def sql(dialect: str, across: bool) -> str:
        wanted = ", ".join(f"found.{name}" for name in [*columns, *["project_id"] * across])
        return f"SELECT {wanted} FROM {matching(dialect, table, by, lock=lock, across=across)}"

    return statement(sql)


def delete(table: Table, key: str) -> BulkStatement:
    """Delete the project's rows whose `key` is in the batch."""

    def sql(dialect: str, across: bool) -> str:
        rows = source(dialect, table, [key], across)[0]
        if across and dialect == POSTGRES:
            probe = f"SELECT ctid FROM {table.name} WHERE project_id = batch.project_id"
            places = f"SELECT ({probe} AND {key} = batch.{key}) FROM {rows}"
            return f"DELETE FROM {table.name} WHERE ctid = ANY(ARRAY({places}))"
        if across:
            return f"DELETE FROM {table.name} WHERE ({key}, project_id) IN (SELECT * FROM {rows})"
        wanted = among(dialect, f"SELECT {key} FROM {rows}")
        return f"DELETE FROM {table.name} WHERE project_id = :project_id AND {key} {wanted}"

    return statement(sql)


def insert(table: Table, columns: Sequence[str], *, then: str = "") -> BulkStatement:
    """Insert the batch in its own order. Sort it, and concurrent writers cannot deadlock."""
    names = ", ".join(columns)

    def sql(dialect: str, across: bool) -> str:
        rows, project = source(dialect, table, columns, across)
        ending = f"{then}, project_id" if across and "RETURNING" in then else then
        # SQLite needs a WHERE to tell ON CONFLICT from a join's ON.
        return (
            f"INSERT INTO {table.name} (project_id, {names}) "
            f"SELECT {project}, {names} FROM {rows} WHERE true {ending}"
        )

    reals = [at for at, name in enumerate(columns) if isinstance(table.c[name].type, Double)]
    return statement(sql, reals=reals)


def upsert(
    table: Table, keys: Sequence[str], values: Sequence[str], *, add: bool = False, then: str = ""
) -> BulkStatement:
    """Insert the batch. Where a key exists, replace its values or add to them."""
    changes = ", ".join(
        f"{name} = excluded.{name}" + (f" + {table.name}.{name}" if add else "") for name in values
    )
    conflict = f"ON CONFLICT ({', '.join(['project_id', *keys])}) DO UPDATE SET {changes} {then}"
    return insert(table, [*keys, *values], then=conflict)


def upsert_or_delete(
    table: Table, key: str, values: Sequence[str]
) -> Callable[[Connection, int, Mapping[str, Sequence[Any] | None]], None]:
    """Give a function that writes each key's values, and deletes the row of one that has None."""
    upserting, deleting = upsert(table, [key], values), delete(table, key)

    def write(
        connection: Connection, project_id: int, new: Mapping[str, Sequence[Any] | None]
    ) -> None:
        upserting.write(connection, project_id, [(name, *one) for name, one in new.items() if one])
        deleting.write(connection, project_id, [(name,) for name, one in new.items() if not one])

    return write
