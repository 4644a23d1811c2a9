"""A task's images and audio, which come only from hosts that the operator allows."""

from playwright.sync_api import expect

from tests.dashboard.media_server import IMAGE_WIDTH, media_server
from tests.dashboard.projects import gold_of, split_crowd


def with_metadata(http, metadata_of):
    project = split_crowd(http, disputed=2)
    project.post(
        "tasks", tasks=[{"task": one, "metadata": metadata_of(one)} for one in ("d0", "d1")]
    )
    return project


def shows_images(page, *links):
    images = page.get_by_alt_text("The task's image")
    expect(images).to_have_count(len(links))
    for image, link in zip(images.all(), links, strict=True):
        expect(image).to_have_attribute("src", link)
        expect(image).to_have_js_property("naturalWidth", IMAGE_WIDTH)


def test_images_are_found_by_extension_or_key_and_fetched_once(page, dashboard, http, media):
    links = [f"{media.url}/{path}" for path in ("once.SVG?signed=1", "files/7")]
    metadata = {"file": links[0], "more": {"photos": [links[1]]}, "page": f"{media.url}/about"}
    project = with_metadata(http, lambda _: metadata)
    dashboard.open(project, "task", task="d0")
    shows_images(page, *links)
    project.post("annotations", annotations=[{"task": "d0", "annotator": "c", "label": "z"}])
    dashboard.refresh()
    dashboard.shows("3 answers")
    dashboard.look("task-images")
    [headers] = media.asked_for("/once.SVG?signed=1")
    assert [headers["Authorization"], headers["Referer"]] == [None, None]
    assert media.asked_for("/about") == []


def test_blind_labelling_shows_each_image_and_not_its_file_name(page, dashboard, http, media):
    project = with_metadata(http, lambda task: {"file": f"{media.url}/owls/{task}.svg", "lot": 7})
    project.post("gold/suggestions", count=2, random_share=1)
    order = [one["task"] for one in project.get("gold/suggestions")["tasks"]]
    dashboard.open(project, "review")
    for task in order:
        shows_images(page, f"{media.url}/owls/{task}.svg")
        expect(dashboard.subject.locator("dt")).to_have_text(["lot"])
        dashboard.look("labelling-image")
        dashboard.press("2")
    assert gold_of(project) == {"d0": "y", "d1": "y"}


def test_space_plays_the_audio_and_a_refresh_does_not_stop_it(page, dashboard, http, media):
    project = with_metadata(http, lambda task: {"clip": f"{media.url}/{task}.wav"})
    check = project.post("spot-checks", size=2)
    first, second = (one["task"] for one in check["tasks"])
    dashboard.open(project, "review")
    audio = page.locator("audio")
    dashboard.press("Space")
    expect(audio).to_have_js_property("duration", 60)
    project.post("gold", gold=[{"task": second, "label": "x"}])
    dashboard.refresh()
    dashboard.shows("1 answered")
    expect(audio).to_have_js_property("paused", False)
    dashboard.look("labelling-audio")
    dashboard.press("Space")
    expect(audio).to_have_js_property("paused", True)
    dashboard.press("3")
    assert gold_of(project) == {first: "z", second: "x"}


def test_a_file_that_fails_is_named_and_can_be_tried_again(page, dashboard, http, media):
    media.missing.add("/late.svg")
    dashboard.open(with_metadata(http, lambda _: {"file": f"{media.url}/late.svg"}), "disputes")
    dashboard.shows(f"The image from {media.host} did not load.")
    dashboard.look("image-missing")
    media.missing.clear()
    dashboard.click("Try again")
    shows_images(page, f"{media.url}/late.svg")


def test_a_host_that_is_not_listed_is_named_and_never_asked(page, dashboard, http):
    with media_server() as other:
        metadata = {"file": f"{other.url}/a.svg", "audio": f"{other.url}/a", "image": "data:,x"}
        dashboard.open(with_metadata(http, lambda _: metadata), "disputes")
        dashboard.shows(f"from {other.host} are not shown, because the service's LABELFUSE_MEDIA")
        assert page.locator("main :is(img, audio)").count() == 0
        assert other.requests == []


def test_the_browser_refuses_a_redirect_to_a_host_that_is_not_listed(context, embedded, media):
    with media_server() as other, context.new_page() as page:
        media.redirects["/moved.svg"] = f"{other.url}/a.svg"
        page.goto(f"{embedded.urls[0]}/dashboard/")
        refused = page.evaluate(
            """(link) => new Promise((resolve) => {
              addEventListener("securitypolicyviolation", (one) => resolve(one.effectiveDirective));
              Object.assign(new Image(), { onload: () => resolve("loaded"), src: link });
            })""",
            f"{media.url}/moved.svg",
        )
        assert (refused, other.requests) == ("img-src", [])
