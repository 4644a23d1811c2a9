"""A Redis that answers and still cannot hold the queue."""

from contextlib import ExitStack, closing

import pytest

from harness import servers
from labelfuse.engine.jobs.redis_runner import RedisRunner
from labelfuse.runtime import redis

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        options = ("--cluster-enabled", "yes", "--cluster-port", str(servers.free_port()))
        yield servers.Redis(stack, tmp_path_factory.mktemp("cluster"), *options)


@pytest.mark.parametrize(("process", "number"), [("serve", 0), ("worker", 0), ("serve", 3)])
def test_a_cluster_is_refused_at_start_up(cluster, command, monkeypatch, process, number):
    monkeypatch.setenv("LABELFUSE_REDIS_URL", f"{cluster.url[:-1]}{number}")
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("it started"))
    assert "LABELFUSE_REDIS_URL: is a Redis Cluster" in command(process)


def test_a_read_only_replica_counts_as_unreachable_and_stops_no_start(tmp_path):
    with ExitStack() as stack:
        server = servers.Redis(stack, tmp_path)
        runner = stack.enter_context(closing(RedisRunner(server.url)))
        assert runner.is_reachable()
        with redis.connect(server.url) as client:
            client.replicaof("127.0.0.1", servers.free_port())
        assert not runner.is_reachable()
        redis.require_supported(server.url)
        server.crash()
        redis.require_supported(server.url)
