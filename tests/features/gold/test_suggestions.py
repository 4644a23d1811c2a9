from collections import Counter

import pytest

from tests.support.crowds import rows, with_tasks


@pytest.mark.thorough
def test_an_expert_gets_the_worst_disputes_and_a_random_share(http):
    project = with_tasks(http, 20, target_confidence=0.6)
    agreed = " ".join(f"a{n}:a=x,b=x,c=x" for n in range(60))
    project.post("annotations", annotations=rows(f"{agreed} d1:e=x,f=y d2:g=x,h=y"))
    project.post("gold", gold=[{"task": f"a{n}", "label": "x"} for n in range(2)])
    project.settled()
    drawn = Counter()
    for _ in range(8):
        picks = {
            one["task"]: one["reason"]
            for one in project.post("gold/suggestions", count=10)["tasks"]
        }
        assert len(picks) == 10
        assert (
            {task for task, why in picks.items() if why == "disputed"}
            <= {"d1", "d2"}
            <= picks.keys()
        )
        drawn.update(picks.keys())
    assert len(drawn) > 25
    assert not drawn.keys() & {"a0", "a1", *(f"t{n}" for n in range(20))}
