from browsing import TOKEN, go_to, needs_chromium, press, saved
from marked_class import TAG, manual_scores
from support import LESSON, exported, query

pytestmark = needs_chromium


def refuses_strangers(browser, server):
    stranger, api = browser.new_context().request, f"{server.address}/mark/{LESSON}"
    assert "/login" in stranger.get(api, max_redirects=0).headers["location"]
    assert stranger.get(f"{api}/pile?part=q_ones").status == 403
    assert stranger.post(f"{api}/flag", data={"submission": "", "flagged": True}).status == 403
    token = {"Authorization": f"token {TOKEN}"}
    assert stranger.get(f"{api}/overview", headers=token).ok
    assert stranger.get(f"{server.address}/api/kernels", headers=token).status == 404


def marks_by_keyboard(page, root):
    go_to(page, "suits extension")
    assert "2 identical answers" in page.inner_text("#who") and "ann" not in page.inner_text("#who")
    press(page, "1", "2", "Enter")
    go_to(page, "Lines with")
    assert page.locator("#answer math").count() == 2 and page.locator("#answer img").count() == 1
    press(page, "1", "2", "z")
    page.wait_for_selector("text=Undone")
    press(page, "c")
    page.keyboard.type("And the *length*, $l_0$?")
    press(page, "Enter")
    saved(page)
    assert manual_scores(root) == {"ann": 2, "bob": 2, "cy": 1}


def edits_the_rubric(page, root):
    press(page, "e", "Tab")
    page.keyboard.type("0,5")
    press(page, "Enter")
    page.wait_for_selector("text=3 answers rescored")
    page.reload()
    page.wait_for_selector("#answer:has-text('Lines with')")
    assert (page.input_value("#free"), page.inner_text("#count")) == ("0.5", "3 of 5 marked")
    assert manual_scores(root) == {"ann": 1.5, "bob": 1.5, "cy": 0.5}


def two_markers_meet(page, other, root):
    for each in (page, other):
        go_to(each, "intruder")
        assert TAG in each.inner_text("#answer") and not each.locator(".intruder").count()
    press(page, "2")
    saved(page)
    other.wait_for_selector("text=Another marker has just marked this")
    press(other, "1")
    other.wait_for_selector("dialog >> text=In the gradebook: 1, item 2")
    assert manual_scores(root)["di"] == 1
    other.click("text=Keep the gradebook's")
    other.wait_for_selector("#answer:has-text('I believe')")


def outlives_the_server(page, server, root):
    server.kill()
    press(page, "m")
    page.keyboard.type("0.25")
    press(page, "Tab")
    page.wait_for_selector("text=Changes not saved: 1")
    server.start()
    saved(page)
    assert manual_scores(root) == {"ann": 1.5, "bob": 1.5, "cy": 0.5, "di": 1, "ed": 0.25}


def reviews_and_overrules(page, root):
    press(page, "r")
    page.keyboard.type("di")
    press(page, "Enter")
    page.click("#strip >> text=normal_equation")
    page.wait_for_selector("#diagnosis:has-text('fitted values')")
    assert "pinv" in page.inner_text("#answer")
    press(page, "1", "r")
    page.click("dialog button:has-text('cut short')")
    page.wait_for_selector("#warning:has-text('cut short')")
    press(page, "f")
    page.wait_for_selector("text=Flag cleared")
    assert query(root, "select count(*) from submitted_notebook where flagged") == [(0,)]


def test_a_lesson_is_marked_in_a_browser(room):
    root, server, browser = room.root, room.server, room.browser
    refuses_strangers(browser, server)
    page, other = room.open(), room.open()
    marks_by_keyboard(page, root)
    edits_the_rubric(page, root)
    two_markers_meet(page, other, root)
    outlives_the_server(other, server, root)
    reviews_and_overrules(page, root)
    rows = exported(root)
    assert [row["q_ones"] for row in rows.values()] == [
        *("1.5", "1.5", "0.5", "1.0", "0.25", "0.0", "")
    ]
    assert (rows["di"]["normal_equation"], rows["ed"]["normal_equation"]) == ("4.0", "2.0")

    phone = browser.new_page(viewport={"width": 320, "height": 640})
    for path in (f"reports/{LESSON}.html", f"feedback/cy/{LESSON}/{LESSON}.html"):
        phone.goto((root / path).as_uri())
        assert phone.evaluate("document.documentElement.scrollWidth") == 320
    said = phone.inner_text("section:has-text('Question 1')")
    assert all(words in said for words in ("0.5 / 2", "Only lines through", "And the length"))
    assert phone.evaluate("document.images[0].naturalWidth") == 1
