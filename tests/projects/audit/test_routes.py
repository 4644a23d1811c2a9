from harness.project import ProjectClient
from tests.support.crowds import rows


def test_admin_actions_are_recorded_with_their_key(deployment, project, remote_command):
    key = project.post("keys", scopes=["admin"], name="ops")
    ops = ProjectClient(deployment.client(key=key["key"]), project.name)
    ops.post("annotations", annotations=rows("t:a=x"))
    ops.change(target_confidence=0.8)
    ops.post("classes", classes=["w"])
    assert ops.send("models/7/promote").status_code == 404
    remote_command("annotators", "exclude", project.name, "a", "--reason", "spam")
    entries = [*ops.get("audit", limit=2)["entries"]]
    entries += ops.get("audit", cursor=ops.get("audit", limit=2)["next_cursor"])["entries"]
    assert [(one["action"], one["key_name"], one["details"]) for one in entries] == [
        ("annotator.exclude", "admin", {"reason": "spam"}),
        ("classes.add", "ops", {"classes": ["w"]}),
        ("project.change", "ops", {"target_confidence": 0.8}),
        ("key.create", "admin", {"id": key["id"], "name": "ops", "scopes": ["admin"]}),
        ("project.create", "admin", {}),
    ]
    assert "spam" in remote_command("projects", "audit", project.name).out
    assert "needs_annotations" in remote_command("projects", "status", project.name).out
    remote_command("annotators", "erase", project.name, "a", "--yes")
    remote_command("projects", "delete", project.name, "--yes")
    assert project.name not in remote_command("projects", "list").out
