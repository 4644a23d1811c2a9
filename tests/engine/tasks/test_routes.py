from tests.support.crowds import post


def test_tasks_show_text_gold_and_annotations(project):
    text = '<b>é</b> "quoted"\n🙂'
    project.post("tasks", tasks=[{"task": "t1", "text": "draft"}, {"task": "t2", "text": ""}])
    project.post("gold", gold=[{"task": "t1", "label": "z"}])
    assert project.post("tasks", tasks=[{"task": "t1", "text": text}])["changed"] == 1
    post(project, "t1:b=y,a=x t3:a=x")
    first, second, third = project.all_pages("tasks", limit=2)
    assert (first["text"], first["gold"]) == (text, "z")
    assert [(one["annotator"], one["label"]) for one in first["annotations"]] == [
        ("a", "x"),
        ("b", "y"),
    ]
    assert (second["text"], second["annotations"], third["text"]) == ("", [], None)
    assert project.get("tasks", task="t3")["tasks"] == [third]
