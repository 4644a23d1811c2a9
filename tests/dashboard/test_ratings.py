"""A project of ratings."""

from playwright.sync_api import expect

from tests.dashboard.projects import disputed, gold_of, of_kind, sample

ANSWERS = [{"label": -2}, {"label": 3}]


def test_a_dispute_shows_its_interval_and_takes_a_typed_or_clicked_rating(page, dashboard, http):
    project = of_kind(http, "rating", ANSWERS, scale=[-5, 5])
    first, second, _ = disputed(project)
    label = project.label(first)
    dashboard.open(project, "disputes")
    expect(dashboard.row(first)).to_contain_text(f"0.5 ({label['low']:.2f} to {label['high']:.2f})")
    expect(dashboard.row("a0", dashboard.subject)).to_contain_text("−2.50")
    dashboard.look("rating-disputes")
    dashboard.press("Tab")
    dashboard.enter("0,5")
    expect(dashboard.toast).to_contain_text("“0,5” is not a number from -5 to 5")
    page.get_by_label("A rating from").clear()
    dashboard.enter("−1.25")
    dashboard.double_click(dashboard.button("0"))
    assert gold_of(project) == {first: -1.25, second: 0}
    dashboard.visit(project, "task", task=second)
    dashboard.click("4", confirm="has the gold 0. Replace it with 4?")
    expect(dashboard.card("History of its gold")).to_contain_text("0 → 4")


def test_a_blind_rating_is_typed_and_scored_by_the_tolerance_of_its_draw(page, dashboard, http):
    project = of_kind(http, "rating", ANSWERS, scale=[-5, 5], tolerance=2)
    check, order = sample(project)
    project.change(tolerance=1)
    dashboard.open(project, "review")
    dashboard.enter("0")
    dashboard.press("Control+z")
    dashboard.enter("3.5")
    assert gold_of(project) == {order[0]: 3.5}
    dashboard.visit(project, "findings", check=check)
    dashboard.shows("right if it is within 2 of the truth")
    expect(page.locator(".figure", has_text="RMSE")).to_contain_text("known from ten answers on")
    assert dashboard.card("Each class").count() == 0
