"""A project of tags."""

from playwright.sync_api import expect

from tests.dashboard.projects import BIRDS, CLASSES, disputed, gold_of, of_kind, sample, set_gold


def test_a_dispute_starts_from_the_crowds_tags_and_keeps_the_ticks(page, dashboard, http):
    proto, bold, last = CLASSES
    answers = [{"label": [proto, bold]}, {"label": [proto]}]
    project = of_kind(http, "tags", answers, classes=CLASSES)
    first, second, _ = disputed(project)
    chance = project.label(first)["probabilities"][proto]
    dashboard.open(project, "disputes")
    expect(dashboard.row(first)).to_contain_text(f"{proto} {chance:.0%}")
    dashboard.press("Enter")
    for tag, is_ticked in ((bold, False), (last, True)):
        page.get_by_role("checkbox", name=tag).set_checked(is_ticked)
    late = [{"task": first, "annotator": who, "label": [bold]} for who in "cd"]
    project.post("annotations", annotations=late)
    dashboard.refresh()
    dashboard.shows("4 answers")
    dashboard.look("tags-disputes")
    dashboard.ready()
    dashboard.click("Set as gold")
    assert gold_of(project) == {first: [proto, last]}
    expect(dashboard.title).to_have_text(second)
    for box in page.get_by_role("checkbox", checked=True).all_inner_texts():
        dashboard.press(box[0])  # its digit
    dashboard.press("Enter")
    assert gold_of(project) == {first: [proto, last], second: []}


def test_ticks_follow_a_renaming_and_a_colleague_and_long_tags_keep_to_their_column(
    page, dashboard, http
):
    long = "a_tag_with_a_very_long_name_and_no_place_to_break_it"
    project = of_kind(
        http, "tags", [{"label": ["a", "b"]}, {"label": ["a"]}], classes=["a", "b", "c"]
    )
    dashboard.open(project, "disputes")
    first, ticked = dashboard.title.inner_text(), page.get_by_role("checkbox", checked=True)
    project.post("classes/merge", classes=["a"], into=long)
    dashboard.refresh()
    expect(page.get_by_role("checkbox", name=long)).to_be_checked()
    fits = "(all) => all.length && all.every((one) => one.scrollWidth <= one.clientWidth)"
    assert page.locator("td .tag, td:has(.tag), .choice").evaluate_all(fits)
    dashboard.look("long-tags")
    set_gold(project, first, ["c"])
    dashboard.refresh()
    dashboard.shows("Its gold is c")
    expect(ticked).to_have_attribute("aria-label", "c")


def test_blind_tags_are_ticked_by_digit_or_name_and_can_be_undone(dashboard, http):
    project = of_kind(http, "tags", [{"label": ["jay"]}, {"label": []}], classes=BIRDS)
    _, order = sample(project)
    dashboard.open(project, "review")
    dashboard.enter("nothing")
    dashboard.press("Escape")
    dashboard.enter("313warbler 39")
    dashboard.look("tags-labelling")
    assert gold_of(project) == {}
    dashboard.press("Enter")
    dashboard.press("Enter")
    assert gold_of(project) == {order[0]: ["auk", "warbler 39"], order[1]: []}
    dashboard.press("Control+z")
    assert gold_of(project) == {order[0]: ["auk", "warbler 39"]}
