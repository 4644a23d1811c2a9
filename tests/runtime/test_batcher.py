import asyncio
import threading

from labelfuse.runtime.batcher import Batcher


def run(work, requests, *, max_items=100):
    """Submit the first request, and the rest while its batch is running."""
    batches, started, released = [], threading.Event(), threading.Event()

    def held_work(_key, batch):
        batches.append(list(batch))
        started.set()
        released.wait()
        return work(batch)

    async def scenario():
        batcher = Batcher(held_work, max_items=max_items)
        calls = [asyncio.create_task(batcher.submit("key", requests[0]))]
        await asyncio.to_thread(started.wait)
        calls += [asyncio.create_task(batcher.submit("key", one)) for one in requests[1:]]
        await asyncio.sleep(0)
        released.set()
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(scenario()), batches


def test_requests_that_arrive_during_a_batch_form_the_next():
    replies, batches = run(lambda batch: [one.upper() for one in batch], ["a", "b", "c", "d"])
    assert replies == ["A", "B", "C", "D"]
    assert batches == [["a"], ["b", "c", "d"]]


def test_a_batch_holds_at_most_its_limit_unless_one_request_is_larger():
    _, batches = run(list, ["a", "bb", "c", "d", "eeeee", "f"], max_items=3)
    assert batches == [["a"], ["bb", "c"], ["d"], ["eeeee"], ["f"]]


def test_errors_reach_only_their_own_requests():
    own, shared = KeyError("b"), OSError("down")

    def work(batch):
        if batch == ("a",):
            raise shared
        return [own if one == "b" else one for one in batch]

    assert run(work, ["a", "b", "c"])[0] == [shared, own, "c"]


def test_callers_who_ask_again_at_once_end_up_in_one_batch():
    sizes = []

    def work(_key, batch):
        sizes.append(len(batch))
        return batch

    async def scenario():
        batcher = Batcher(work, max_items=100)

        async def caller(delay):
            for _ in range(delay):
                await asyncio.sleep(0)
            for _ in range(10):
                await batcher.submit("key", "a")

        await asyncio.gather(*map(caller, range(4)))

    asyncio.run(scenario())
    assert sizes[0] < 4
    assert sizes[1:10] == [4] * 9
