"""A project of comparisons, and its ranking."""

from playwright.sync_api import expect

from tests.dashboard.projects import MARKUP, disputed, gold_of, of_kind, sample, split_crowd

ITEMS = [MARKUP, "tie"]
ANSWERS = [{"left": MARKUP, "right": "tie", "label": one} for one in ITEMS]


def test_each_side_is_shown_blind_over_its_own_key(page, dashboard, http, media):
    project = of_kind(http, "comparison", ANSWERS)
    gave = {MARKUP: f"{media.url}/left.svg", "tie": "a silk one", "lot": 7}
    project.post("tasks", tasks=[{"task": f"d{n}", "metadata": gave} for n in range(3)])
    _, order = sample(project)
    dashboard.open(project, "review")
    sides, on_the_left = page.locator(".sides > div"), {}
    expect(sides.filter(has_text=MARKUP).get_by_role("img")).to_be_visible()
    expect(sides.filter(has_text="a silk one").get_by_role("heading")).to_have_text("tie")
    expect(dashboard.subject.locator("dt")).to_have_text(["lot"])
    dashboard.look("comparison-labelling")
    for task in order:
        on_the_left[task] = sides.first.get_by_role("heading").inner_text()
        dashboard.press("1")
    assert gold_of(project) == on_the_left
    assert set(on_the_left.values()) == set(ITEMS)


def test_a_winner_or_a_tie_is_set_among_the_disputes_and_in_the_review(page, dashboard, http):
    project = of_kind(http, "comparison", ANSWERS)
    first = disputed(project)[0]
    dashboard.open(project, "disputes")
    expect(dashboard.row(first)).to_contain_text(f"{MARKUP} over tie")
    dashboard.click("Set as gold", dashboard.row(MARKUP, dashboard.subject))
    (drawn,) = project.post("gold/suggestions", count=1, random_share=1)["tasks"]
    dashboard.visit(project, "review")
    dashboard.click("A tie")
    assert gold_of(project) == {first: MARKUP, drawn["task"]: "draw"}
    project.post("tasks", tasks=[{"task": "bare", "text": "?"}])
    dashboard.visit(project, "task", task="bare")
    dashboard.shows("It has no pair yet.")


def test_the_ranking_pages_warns_of_its_parts_and_suggests_pairs(page, dashboard, http):
    project, of_classes = of_kind(http, "comparison", ANSWERS), split_crowd(http)
    chain = [
        {"task": n, "annotator": "a0", "left": f"m{n}", "right": f"m{n + 1}", "label": f"m{n}"}
        for n in range(100)
    ]
    project.post("annotations", annotations=chain)
    project.settled()
    ranking = project.all_pages("ranking")
    dashboard.open(project)
    page.get_by_role("link", name="Ranking").click()
    dashboard.shows("The items fall into 2 parts")
    best, rows = ranking[0], dashboard.card("Ranking").locator("tbody tr")
    interval = f"{best['low']:+.2f} to {best['high']:+.2f}".replace("-", "−")
    expect(rows.first).to_contain_text(f"1. {best['item']} part {best['component'] + 1}")
    expect(rows.first).to_contain_text(f"{best['score']:+.2f}{interval}")
    pairs = dashboard.card("Pairs to ask next").get_by_role("cell")
    suggested = pairs.all_inner_texts()
    assert set(suggested) & set(ITEMS)
    dashboard.look("ranking")
    page.get_by_role("link", name="Next page").click()
    expect(rows.last).to_contain_text(f"103. {ranking[-1]['item']}")
    assert pairs.all_inner_texts() == suggested
    page.get_by_label("Find an item").fill("M77 ")
    page.keyboard.press("Enter")
    place = [one["item"] for one in ranking].index("m77") + 1
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(f"{place}. m77")
    dashboard.ready()
    name, content = dashboard.download("CSV")
    assert (name, len(content.splitlines())) == (f"{project.name}-ranking.csv", 104)
    page.get_by_label("Project", exact=True).select_option(of_classes.name)
    dashboard.shows("0 of 4 tasks")
    assert page.get_by_role("link", name="Ranking").count() == 0
    dashboard.visit(of_classes, "ranking")
    dashboard.shows("has no such screen")
