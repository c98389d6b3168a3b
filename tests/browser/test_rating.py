import json

from playwright.sync_api import expect

from tests.support import SYSTEMS, write_dataset


def test_answers_survive_leaving_and_a_held_key_rates_once(installation, new_page, tmp_path):
    installation.env["PATH"] = ""  # no Java: the scores do not matter here
    installation.run("import", "dataset", write_dataset(tmp_path / "data"), "--name", "d")
    captions = [{"image_id": 2, "caption": SYSTEMS["sys-alpha"](2)}]
    (tmp_path / "mine.json").write_text(json.dumps(captions))
    installation.run("import", "system", tmp_path / "mine.json", "--dataset", "d")
    installation.run("study", "create", "s", "--dataset", "d", "--images", "1")
    installation.serve()
    link = installation.run("study", "invite", "s").stdout.split()[1]

    def chosen(page):
        return [radio.input_value() for radio in page.locator(":checked").all()]

    page = new_page(link)
    for _ in range(3):
        page.keyboard.down("3")
    page.keyboard.up("3")
    page.keyboard.press("9")
    page.keyboard.press("Enter")
    assert chosen(page) == ["3"]

    expect(page.locator("#saving")).to_have_text("Saved")
    page.context.set_offline(True)
    page.keyboard.press("Backspace")
    page.keyboard.press("1")
    expect(page.locator("#saving")).to_contain_text("Not saved yet")
    browser = page.context
    page.close()
    browser.set_offline(False)
    page = browser.new_page()
    page.goto(link)
    assert chosen(page) == ["1"]
    expect(page.locator("#saving")).to_have_text("Saved")

    # A second tab neither voids the first, nor is undone by it.
    other = browser.new_page()
    other.goto(link)
    other.keyboard.press("Backspace")
    other.keyboard.press("3")
    expect(other.locator("#saving")).to_have_text("Saved")
    page.keyboard.press("1")
    expect(page.locator("#saving")).to_have_text("Saved")
    page.wait_for_function("localStorage.length === 0")

    page = new_page(link)
    assert chosen(page) == ["3", "1"]
    page.keyboard.press("Backspace")
    page.context.set_offline(True)
    page.keyboard.press("2")
    page.keyboard.press("Enter")
    expect(page.locator("#saving")).to_contain_text("Not saved yet")
    page.context.set_offline(False)
    expect(page.locator("h1")).to_contain_text("stage 2 of 3", timeout=30_000)
    assert installation.sql("SELECT value FROM annotations_rating ORDER BY criterion_id") == [
        (3,),
        (2,),
    ]
