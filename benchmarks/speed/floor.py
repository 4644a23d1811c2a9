"""The least that a service can do: bare FastAPI on async psycopg, with one statement a request."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI
from psycopg_pool import AsyncConnectionPool
from pydantic import BaseModel

pool = AsyncConnectionPool(
    os.environ["FLOOR_DATABASE_URL"], kwargs={"autocommit": True}, min_size=10, open=False
)


@asynccontextmanager
async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
    async with pool:
        async with pool.connection() as connection:
            await connection.execute(
                'CREATE TABLE annotations (task text COLLATE "C", annotator text COLLATE "C", '
                "label text, PRIMARY KEY (task, annotator))"
            )
        yield


app = FastAPI(lifespan=lifespan)


class Annotation(BaseModel):
    task: str
    annotator: str
    label: str


class Batch(BaseModel):
    annotations: list[Annotation]


@app.post("/annotations")
async def post(batch: Batch) -> dict[str, int]:
    items = batch.annotations
    async with pool.connection() as connection:
        await connection.execute(
            "INSERT INTO annotations SELECT * FROM unnest(%b::text[], %b::text[], %b::text[]) "
            "ON CONFLICT (task, annotator) DO UPDATE SET label = excluded.label",
            ([i.task for i in items], [i.annotator for i in items], [i.label for i in items]),
        )
    return {"stored": len(items)}


@app.get("/labels")
async def read(task: str) -> list[tuple[str, str]]:
    async with pool.connection() as connection:
        statement = "SELECT annotator, label FROM annotations WHERE task = %s"
        return await (await connection.execute(statement, (task,))).fetchall()


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ["FLOOR_PORT"]), access_log=False, timeout_keep_alive=75)
