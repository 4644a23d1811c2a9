from tests.support.crowds import post


def test_agreement_is_the_share_of_matching_pairs(project):
    post(project, "t1:a=x,b=x,c=y t2:a=y,b=y t3:a=z t4:d=x")
    agreement = {name: one["agreement"] for name, one in project.annotators().items()}
    assert agreement == {"a": 2 / 3, "b": 2 / 3, "c": 0, "d": None}
    assert [
        one["annotations"] for one in project.get("annotators", annotator="a")["annotators"]
    ] == [3]
