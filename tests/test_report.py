import json
import shutil
from collections import Counter

import pytest
from helpers import absa_here
from playwright.sync_api import expect, sync_playwright

from absa_jax.report import group_by
from absa_jax.report.variants import merge_variants

MARKUP = "</script><img src=x onerror=alert(1)>"


def review(text, aspect, opinion, polarity, **columns):
    said = {"aspect": aspect, "opinion": opinion, "category": "<b>A", "polarity": polarity}
    return json.dumps({"text": text, "opinions": [said], "columns": columns})


@pytest.fixture
def opinions(file_of):
    lines = [review("👍 Fast Wi-Fi", "Wi-Fi", "Fast", "positive", shop="<i>")] * 60
    lines += [review("slow wifi", "wifi", "slow", "negative", shop=shop) for shop in "aab"]
    lines += [review(f"bad {MARKUP}", MARKUP, "bad", "negative", shop="b")]
    return file_of("\n".join([*lines, '{"text": "", "opinions": []}']), "opinions.jsonl")


def test_spelling_variants_are_merged_and_other_words_are_not():
    groups = [
        ["wifi", "Wi-Fi", "the WiFi"],
        ["battery", "batteries", "battary"],
        ["crêpe", "crepes"],
        ["wait staff", "waitstaff"],
        *([word] for word in ("waiter", "water", "batter", "butter", "usb 2", "usb 3", "c++", "c")),
    ]
    counts = Counter({word: 9 if word == group[0] else 1 for group in groups for word in group})
    assert merge_variants(counts) == {word: group[0] for group in groups for word in group}


def test_groups_are_in_natural_order_and_dates_go_by_month():
    assert group_by("n", [10, "9", 9.0, None])[1:] == (["9", "10", "(empty)"], [1, 0, 0, 2])
    days = ["2026-02-01 10:00:00", "2026-01-31", "2026-02-28"]
    assert group_by("day", days)[1:] == (["2026-01", "2026-02"], [1, 0, 1])
    many = group_by("n", range(100))
    assert (many.names[-1], many.members.count(36)) == ("(64 others)", 64)


def test_mistakes_are_named(opinions, file_of, tmp_path):
    def error(*arguments):
        return absa_here("report", *arguments, "--output", tmp_path / "out.html").stderr

    assert "Did you mean 'shop'" in error(opinions, "--by=shops")
    assert "no opinion with a polarity" in error(file_of('{"text": "Hi"}'))
    assert "line 1: text" in error(file_of('{"review": "Hi"}'))
    assert "--by with one of: shop" in error(opinions)
    assert "--overwrite" in error(opinions)


def test_a_teams_own_polarities_are_counted_and_named(file_of, tmp_path):
    opinions = file_of(review("odd tea", "tea", "odd", "mixed"), "opinions.jsonl")
    assert absa_here("report", opinions, "--output", tmp_path / "out.html").returncode == 0
    page = (tmp_path / "out.html").read_text()
    assert ("other: mixed" in page, "1 review: other on tea" in page) == (True, True)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_on_a_phone_each_bar_opens_its_reviews_and_markup_stays_text(opinions, tmp_path):
    out, events = tmp_path / "report.html", []
    assert absa_here("report", opinions, "--by=SHOP", "--output", out).returncode == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        page.on("pageerror", lambda error: events.append(error))
        page.on("request", lambda request: events.append(request.url))
        page.goto(out.as_uri())
        expect(page.locator("header")).to_contain_text("65 reviews, 1 of them with no opinion")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        def open_bar(label, count):
            page.keyboard.press("Escape")
            page.get_by_label(label, exact=True).first.click()
            expect(page.locator("dialog li")).to_have_count(count)
            return page.locator("dialog li").first.locator("mark")

        expect(open_bar("60 reviews: positive on wi-fi", 50)).to_have_text(["Fast", "Wi-Fi"])
        page.get_by_text("Show more").click()
        expect(page.locator("dialog li")).to_have_count(60)
        open_bar("2 reviews with shop a: negative on wi-fi", 2)
        expect(open_bar(f"1 review: negative on {MARKUP}", 1)).to_have_text(["bad", MARKUP])
        assert page.locator("img, th i, th b, b b").count() == 0
    assert events == [out.as_uri()]
