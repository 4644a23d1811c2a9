from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from labelfuse_models.core.caching import cached_property


def test_two_instances_work_out_their_values_at_once_and_only_once():
    both = Barrier(2, timeout=30)

    class Slow:
        @cached_property
        def place(self):
            return both.wait()

    instances = [Slow(), Slow()]
    with ThreadPoolExecutor(2) as pool:
        places = list(pool.map(lambda one: one.place, instances))
    assert sorted(places) == [0, 1]
    assert [one.place for one in instances] == places
