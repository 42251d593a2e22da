import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from toy_corpus import GLIDES, QUICK, RATE, vowel, write_corpus, write_sound

import utterkin
from utterkin.server.answers import Answers
from utterkin.tasks.prediction import deciding

MARKUP = "<img src=x onerror=document.title='run'><b>" + "long" * 20

expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser):
    """A phone's window, whose page must load only from loopback and break no policy."""
    context = browser.new_context(viewport={"width": 360, "height": 740})
    page, faults, addresses = context.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    context.close()
    assert faults == []
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:|data:", each) for each in addresses)


def visit(page, client, fragment=""):
    page.goto(f"{client.base_url}{fragment}")
    expect(page.locator("#choose")).to_be_visible()


def choose(page, content, name="take.wav"):
    page.set_input_files("#file", {"name": name, "mimeType": "audio/wav", "buffer": content})


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_file_by_keyboard_alone(page, client, model, tmp_path):
    parts = [vowel(-1, 6, 0), np.zeros(2 * RATE), vowel(1, 6, 1)]
    path = write_sound(tmp_path / "two.wav", np.concatenate(parts))
    (expected,) = model.predict(path, explain=True)
    visit(page, client)
    with page.expect_file_chooser() as chooser:
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
    chooser.value.set_files(path)
    expect(page.locator("#verdict")).to_be_focused()
    expect(page.locator("#verdict")).to_have_text(expected.label)
    ranked = sorted(expected.probabilities, key=expected.probabilities.get, reverse=True)
    expect(page.locator("#likeliest .name")).to_have_text(ranked)
    expect(page.locator("#spans bdi")).to_have_text(["fall", "rise"])
    expect(page.locator("#wave polygon")).to_have_count(len(model.timeline(path)))
    expect(page.locator("#seconds > *")).to_have_count(len(expected.explanation["seconds"]))
    expect(page.locator("#views li")).to_have_count(len(QUICK.views))
    expect(page.locator("#mixed")).to_be_visible()
    page.locator("#spans button").last.press("Enter")
    expect(page.locator("#playhead")).to_be_visible()
    assert page.locator("#player").evaluate("player => player.currentTime") > 2


def test_a_dropped_file(page, client, sound):
    visit(page, client)
    carrying = """bytes => {
        const carried = new DataTransfer();
        carried.items.add(new File([new Uint8Array(bytes)], "dropped.wav"));
        return carried;
    }"""
    carried = page.evaluate_handle(carrying, list(sound))
    page.dispatch_event("#intake", "drop", {"dataTransfer": carried})
    expect(page.locator("#name")).to_have_text("dropped.wav")
    expect(page.locator("#verdict")).to_have_text("fall")


def test_a_recording_from_the_microphone(page, client):
    visit(page, client)
    page.click("#record")
    expect(page.locator("#record")).to_have_text(re.compile("Stop 0:0[2-9]"))
    page.click("#record")
    expect(page.locator("#name")).to_have_text("Your recording")
    expect(page.locator("#likeliest li")).to_have_count(3)
    expect(page.locator("#wave")).to_be_visible()
    expect(page.locator("#record")).to_have_text("Record")


def test_silence_and_errors_replace_the_last_answer(page, serve, sound, tmp_path):
    visit(page, serve(megabytes=0.1))
    choose(page, sound)
    expect(page.locator("#evidence")).to_be_visible()
    page.set_input_files("#file", write_sound(tmp_path / "zeros.wav", np.zeros(RATE)))
    expect(page.locator("#verdict")).to_have_text("Silence")
    expect(page.locator("#evidence:visible, #time:visible, #likeliest li")).to_have_count(0)
    for content, reason in [(sound[:5000], "truncated"), (sound * 10, "limit of 0.1 MB")]:
        choose(page, content)
        expect(page.get_by_role("alert")).to_contain_text(reason)
        expect(page.locator("#result")).to_be_hidden()


def test_markup_stays_text(page, serve, toy, sound):
    rows = [row | {"label": MARKUP + row["label"]} for row in toy]
    model = utterkin.train(rows, recipe=QUICK)
    named = replace(model, provenance=replace(model.provenance, label=MARKUP))
    visit(page, serve(Answers(named)))
    choose(page, b"junk", MARKUP)
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    choose(page, sound, MARKUP)
    answer = ["about", "name", "verdict", "remark", "likeliest"]
    for part in [*answer, "labels", "key", "spans", "margin", "nearest"]:
        expect(page.locator(f"#{part}")).to_contain_text(MARKUP)
    expect(page.locator("img, b")).to_have_count(0)
    assert fits_the_window(page)


def test_a_stranger_among_many_speakers(page, serve, tmp_path):
    rows = write_corpus(tmp_path, range(12), takes=2)
    model = utterkin.train(rows, label="speaker", recipe=QUICK)
    noise = write_sound(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, RATE))
    visit(page, serve(Answers(deciding(model, 0.01, closed_set=False))))
    page.set_input_files("#file", noise)
    expect(page.locator("#verdict")).to_have_text("Unknown voice")
    expect(page.locator("#answer li:visible")).to_have_count(5)
    page.locator("#others summary").press("Enter")
    expect(page.locator("#answer li:visible")).to_have_count(12)
    assert fits_the_window(page)


def test_a_regression(page, serve, toy, sound):
    rows = [row | {"label": str(50 + 20 * GLIDES[row["label"]])} for row in toy]
    model = utterkin.train(rows, regress=True, recipe=QUICK)
    visit(page, serve(Answers(model)))
    choose(page, sound)
    expect(page.locator("#verdict")).to_have_text(f"{model.predict(sound)[0].value:.3g}")
    expect(page.locator("#key")).to_contain_text("raised the value")
    expect(page.locator("#likeliest li")).to_have_count(0)


def test_a_token_typed_in(page, serve):
    page.goto(str(serve(token="sesame").base_url))
    page.fill("#token", "barley")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    page.fill("#token", "sesame")
    page.keyboard.press("Enter")
    expect(page.locator("#choose")).to_be_focused()


def test_a_token_in_the_address_is_used_and_removed(page, serve, sound):
    visit(page, serve(token="sesame"), "#token=sesame")
    choose(page, sound)
    expect(page.locator("#verdict")).to_have_text("fall")
    assert "sesame" not in page.url


def test_a_form_on_another_site_is_refused(page, serve):
    other, client = serve(), serve()
    form = f'<form method="post" action="{client.base_url}predict"><button>Send</button></form>'
    page.route("**/health", lambda route: route.fulfill(content_type="text/html", body=form))
    page.goto(f"{other.base_url}health")
    with page.expect_response("**/predict") as reply:
        page.click("button")
    assert reply.value.status == 403


def test_the_api_docs_work_offline(page, client, unheard):
    page.set_viewport_size({"width": 1200, "height": 900})
    page.goto(f"{client.base_url}docs")
    page.click("[data-path='/predict']")
    page.get_by_role("button", name="Try it out").click()
    page.set_input_files("input[type=file]", unheard[0]["path"])
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"label": "fall"')
