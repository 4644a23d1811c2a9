"""The models' screen."""

from playwright.sync_api import expect

from tests.dashboard.projects import MARKUP


def test_the_topmost_roll_back_is_that_of_the_model_that_answers(page, dashboard, trained):
    dashboard.open(trained, "models")
    dashboard.double_click(dashboard.button("Retrain"))
    assert len(dashboard.writes) == 1
    trained.finished(trained.get("jobs")["jobs"][0]["id"])
    for version in (3, 4):
        trained.post(f"models/{version}/promote")  # whatever the gate made of it
    dashboard.refresh()
    dashboard.double_click(page.get_by_role("button", name="Roll back").first)
    assert trained.http.get(trained.path).json()["live_models"] == {"auto": 1, "dawid_skene": 4}
    assert len(dashboard.writes) == 2
    dashboard.shows("model.rollback")
    dashboard.look("models")
    dashboard.click("Make live", dashboard.row("dawid_skene 2"))
    assert trained.http.get(trained.path).json()["live_models"] == {"auto": 1, "dawid_skene": 2}
    assert trained.http.get(trained.path).json()["rolled_back"] == ["auto", "dawid_skene"]
    dashboard.click("Roll back dawid_skene")
    changed = trained.http.get(trained.path).json()
    assert (changed["live_models"]["dawid_skene"], changed["rolled_back"]) == (4, ["auto"])


def test_why_a_model_was_held_back_is_in_the_text(page, dashboard, trained):
    """The reason is put into a real reply, since earning one takes two more trainings."""
    reason = f"it overturns 90 of 400 labels {MARKUP}"
    listed = trained.get("models")
    listed["models"][0] |= {"live": False, "held_back": reason}
    page.route("**/models", lambda route: route.fulfill(json=listed))
    dashboard.open(trained, "models")
    expect(dashboard.row("held back").get_by_text(reason)).to_be_visible()
    dashboard.look("held-back")
