"""What a manager does without a terminal: projects, questions, keys and files."""

from playwright.sync_api import expect

from harness.project import ProjectClient
from tests.dashboard.projects import MARKUP

ODD = "<b>bold</b> & more"


def test_a_project_of_several_questions_from_creation_to_deletion(page, dashboard, embedded, http):
    project = ProjectClient(http, "rubric")
    dashboard.open(None, "new")
    page.get_by_label("Project's name").fill(project.name)
    page.get_by_label("Classes, one on each line").fill("no\n yes \n")
    dashboard.click("Ask another question")
    page.get_by_label("An answer is").last.select_option("rating")
    page.get_by_label("Question's name").first.fill("correct")
    page.get_by_label("Question's name").last.fill(ODD)
    dashboard.look("new-project")
    dashboard.click("Create project")
    dashboard.shows("This project has no tasks yet")
    asked = http.get(project.path).json()["questions"]
    assert (asked["correct"]["classes"], asked[ODD]["scale"]) == (["no", "yes"], [1, 5])

    answers = [("correct", "a", "no"), ("correct", "b", "yes"), (ODD, "a", 1), (ODD, "b", 5)]
    votes = [{"task": "t", "question": q, "annotator": a, "label": it} for q, a, it in answers]
    http.patch(project.path, json={"max_annotations": 2, "auto_retrain": False})
    project.post("annotations", annotations=votes)
    project.settled()
    dashboard.refresh()
    expect(dashboard.row(ODD)).to_contain_text("0 of 1")
    dashboard.look("questions-overview")

    dashboard.visit(project, "disputes")
    page.get_by_role("combobox", name="Question").select_option(ODD)
    dashboard.shows("90% interval")
    dashboard.look("questions-disputes")
    page.get_by_role("link", name="Setup").click()
    dashboard.shows("project.create")
    expect(page.get_by_role("combobox", name="Question")).to_have_value(ODD)

    dashboard.visit(project, "annotators", annotator="a")
    expect(dashboard.subject.get_by_role("link")).to_have_text(["correct", ODD])
    dashboard.look("questions-annotators")

    dashboard.visit(project, "review")
    for _ in asked:
        expect(dashboard.title).to_contain_text("t · ")
        dashboard.click("4" if ODD in dashboard.title.inner_text() else "yes")
    gold = [project.get("tasks", task="t", question=one)["tasks"][0]["gold"] for one in asked]
    assert gold == ["yes", 4]

    project.post("releases", name="v1")
    dashboard.visit(project, "releases")
    expect(dashboard.row("correct", dashboard.subject)).to_contain_text("1 of 1")
    dashboard.look("questions-releases")

    dashboard.visit(project, "keys", question=ODD)
    page.get_by_label("Who it is for").fill(MARKUP)
    dashboard.click("Make key")
    expert = embedded.client(key=page.locator(".secret").inner_text())
    dashboard.look("keys")
    assert expert.post(f"{project.path}/tasks", json={"tasks": []}).is_success
    assert expert.get(f"{project.path}/keys").status_code == 403
    dashboard.click("I have copied it")
    assert "lf_" not in page.content()
    dashboard.click("Revoke", confirm=MARKUP)
    assert expert.get(project.path).status_code == 401

    dashboard.visit(project, "project")
    page.get_by_label("Question's name").fill("better")
    page.get_by_label("An answer is").select_option("comparison")
    page.get_by_label("Optional").check()
    dashboard.click("Add question", confirm="cannot be removed")
    expect(dashboard.row("better").last).to_contain_text("optional")
    dashboard.look("project")
    page.get_by_label("Type its name").fill(project.name)
    dashboard.click("Delete project")
    assert http.get(project.path).status_code == 404


def test_a_file_is_shown_and_corrected_before_it_is_stored(page, dashboard, http):
    content = f"task,annotator,label,verdict\np1,ann,x,{ODD}\np1,bob,x,dog\n"
    file = {"name": "votes.csv", "mimeType": "text/csv", "buffer": content.encode()}
    project = ProjectClient(http, "uploaded")
    dashboard.open(None, "new")
    page.get_by_label("A file of annotations").set_input_files(file)
    dashboard.shows("needs at least 2 classes; name them all with “Classes”")
    page.get_by_label("Answer", exact=True).fill("verdict")
    dashboard.look("upload-refused")
    dashboard.click("Read again")
    expect(dashboard.row("ann", dashboard.card("How it was read")).last).to_contain_text(ODD)
    dashboard.look("upload")
    assert http.get(project.path).status_code == 404

    page.route("**/annotations", lambda route: route.abort(), times=1)
    page.get_by_label("Project's name").fill(project.name)
    dashboard.click("Create project and store")
    expect(dashboard.toast).to_contain_text("This may not have been done")
    dashboard.click("Create project and store")
    expect(dashboard.toast).to_contain_text("votes.csv is stored.")
    stored = project.get("tasks", task="p1")["tasks"][0]["annotations"]
    assert [one["label"] for one in stored] == [ODD, "dog"]
