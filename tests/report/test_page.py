"""The report as a reader meets it, in headless Chromium."""

import re
import shutil
from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from toy_corpus import QUICK, RATE, write_sound

import utterkin

MARKUP = {"fall": "<b>$x$</b>", "level": "</svg><script>alert(1)</script>", "rise": "a & \"b\" 'c'"}
ODD_NAME = "<img src=x onerror=alert(1)> #t=9 %41?é.wav"
CLASS_FIGURES = {"confusion", "recall-by-class", "reliability", "map", "view-weights"}
GROUP_FIGURES = {"by-group", "map-by-group"}

CLIPPED_LABELS = """() => [...document.querySelectorAll("svg text")].filter(text => {
    const own = text.getBoundingClientRect(), all = text.ownerSVGElement.getBoundingClientRect();
    return own.left < all.left - 1 || own.right > all.right + 1
        || own.top < all.top - 1 || own.bottom > all.bottom + 1;
}).map(text => text.textContent)"""

PLAY_TO_THE_END = """async player => {
    const stopped = new Promise(done => player.addEventListener("pause", done, {once: true}));
    await player.play();
    const first = player.currentTime;
    await stopped;
    return [first, player.currentTime, player.webkitAudioDecodedByteCount];
}"""


@contextmanager
def reading(browser, report, width=1280):
    """The open page. On leaving, it must have raised no error and asked only for local sound."""
    page, faults = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.goto(report.as_uri())
    page.locator("h1").click()  # sound needs a gesture first
    yield page
    page.close()
    assert not faults


def written(result, folder, **options):
    result.write_report(folder / "report.html", **options)
    return folder / "report.html"


@pytest.fixture(scope="module")
def marked_up(toy, tmp_path_factory):
    """A result with markup everywhere, whose worst mistake is a wrongly labelled odd file."""
    odd = shutil.copy(toy[0]["path"], tmp_path_factory.mktemp("a b#c") / ODD_NAME)
    rows = [{"path": str(odd), "label": "rise", "speaker": "s0"}, *toy[1:]]
    rows = [
        {"path": r["path"], "<u>label</u>": MARKUP[r["label"]], "speaker": f"<i>{r['speaker']}"}
        for r in rows
    ]
    return utterkin.evaluate(rows, label="<u>label</u>", recipe=QUICK, folds=3)


@pytest.fixture(scope="module")
def cut(toy, tmp_path_factory):
    """A result whose worst mistake is the half second from 1 s of a longer file."""
    vowel, hiss = soundfile.read(toy[0]["path"])[0], np.random.default_rng(0).normal(0, 0.01, RATE)
    path = write_sound(tmp_path_factory.mktemp("cut") / "long.wav", np.r_[hiss, vowel, hiss])
    rows = [toy[0] | {"path": path, "label": "rise", "start": 1.0, "end": 1.5}]
    rows += [row | {"start": None, "end": None} for row in toy[1:]]
    return utterkin.evaluate(rows, recipe=QUICK, folds=3)


def two_classes(toy):
    return utterkin.evaluate([r for r in toy if r["label"] != "level"], recipe=QUICK, folds=2)


def many_classes(toy):
    rows = [r | {"label": f"A CLASS WITH A VERY LONG NAME {n % 27}"} for n, r in enumerate(toy)]
    return utterkin.evaluate(rows, recipe=QUICK, folds=2, group="none")


def speakers(toy):
    return utterkin.evaluate(toy, label="speaker", recipe=QUICK, folds=2)


def regression(toy):
    rows = [row | {"label": 12_000 * len(row["label"]) - 50_000} for row in toy]
    return utterkin.evaluate(rows, regress=True, recipe=QUICK, folds=2)


def comparison(toy):
    return utterkin.compare(toy, "fisher,supervector", components=[2, 4], folds=2)


@pytest.mark.parametrize(
    ("make", "figures"),
    [
        (two_classes, CLASS_FIGURES | GROUP_FIGURES),
        (many_classes, CLASS_FIGURES),
        (speakers, CLASS_FIGURES | {"det"}),
        (regression, {"scatter", "map", "view-weights"} | GROUP_FIGURES),
        (comparison, CLASS_FIGURES - {"view-weights"} | GROUP_FIGURES | {"ranking", "differences"}),
    ],
)
def test_each_kind_of_result_has_its_figures_and_fits_any_width(
    browser, toy, tmp_path, make, figures
):
    report = written(make(toy), tmp_path)
    assert not re.search(r"\b(nan|inf|None)\b", report.read_text("utf-8"))
    for width in (1280, 360):
        with reading(browser, report, width) as page:
            assert {each.get_attribute("id") for each in page.locator("figure").all()} == figures
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(CLIPPED_LABELS) == []


def test_the_headline_and_the_matrix_are_the_results(browser, cut, tmp_path):
    with reading(browser, written(cut, tmp_path)) as page:
        low, high = cut.interval["uar"]
        assert page.locator("#headline div").first.inner_text().splitlines() == [
            "UAR",
            f"{cut.uar:.1%}",
            f"95% interval {low:.1%} to {high:.1%}",
            "Baseline 33.3%",
        ]
        assert cut.meaning in page.inner_text("header")
        cells = [tip.split(" (")[0] for tip in page.locator("#confusion title").all_text_contents()]
    assert cells == [
        f"{truth}, answered {answer}: {count}"
        for truth, row in zip(cut.classes, cut.confusion, strict=True)
        for answer, count in zip(cut.classes, row, strict=True)
        if count
    ]


def test_markup_stays_text(browser, marked_up, tmp_path):
    with reading(browser, written(marked_up, tmp_path, command="x <b>y</b>")) as page:
        assert page.locator("b, i, u, img").count() == 0
        assert page.locator("script").count() == 1
        assert page.inner_text("h1") == "<u>label</u>"
        assert ODD_NAME in page.inner_text("#mistakes")
        assert MARKUP["fall"] in page.locator("#confusion text").all_text_contents()
        assert all(label in page.text_content("#confusion") for label in MARKUP.values())
        page.set_content(marked_up._repr_html_())
        assert page.locator("b, i, u, img, script").count() == 0
        assert MARKUP["fall"] in page.text_content("svg")


def test_every_figure_saves_as_an_svg_that_stands_alone(browser, marked_up, tmp_path):
    with reading(browser, written(marked_up, tmp_path)) as page:
        for figure in page.locator("figure").all():
            with page.expect_download() as saving:
                figure.get_by_role("button").press("Enter")
            assert saving.value.suggested_filename == f"{figure.get_attribute('id')}.svg"
            root = ElementTree.parse(saving.value.path()).getroot()
            assert root.tag == "{http://www.w3.org/2000/svg}svg"
            assert "".join(root.itertext()) == figure.locator("svg").text_content()


def test_a_linked_file_with_an_odd_name_plays(browser, marked_up, tmp_path):
    report = written(marked_up, tmp_path)
    assert "data:audio" not in report.read_text("utf-8")
    with reading(browser, report) as page:
        player = page.locator("li", has_text=ODD_NAME).locator("audio")
        assert player.get_attribute("src").startswith("../")
        _, last, decoded = player.evaluate(PLAY_TO_THE_END)
    assert last > 0.4 and decoded > 0


def test_a_linked_cut_plays_alone_every_time(browser, cut, tmp_path):
    with reading(browser, written(cut, tmp_path)) as page:
        player = page.locator("li", has_text="long.wav").locator("audio")
        for _ in range(2):
            first, last, _ = player.evaluate(PLAY_TO_THE_END)
            assert 1.0 <= first < 1.5 <= last < 2.4


def test_embedded_audio_is_the_cut_and_needs_no_file(browser, cut, tmp_path):
    with reading(browser, written(cut, tmp_path, embed_audio=True)) as page:
        player = page.locator("li", has_text="long.wav").locator("audio")
        assert player.get_attribute("src").startswith("data:audio/mpeg")
        _, last, decoded = player.evaluate(PLAY_TO_THE_END)
        assert "holds people's voices" in page.inner_text("#mistakes")
    assert last == pytest.approx(0.5, abs=0.15) and decoded > 0


def test_a_page_moved_from_its_files_says_why_it_is_silent(browser, cut, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    moved = written(cut, tmp_path).rename(tmp_path / "elsewhere" / "report.html")
    page = browser.new_page()
    page.goto(moved.as_uri())
    page.locator("audio").first.evaluate("player => player.load() || player.play().catch(() => 0)")
    assert "embedded audio" in page.wait_for_selector(".unplayable:visible").inner_text()
    page.close()


def test_printing_keeps_the_figures_and_drops_the_controls(browser, cut, tmp_path):
    with reading(browser, written(cut, tmp_path), width=720) as page:
        page.emulate_media(media="print")
        assert page.locator("button:visible, audio:visible").count() == 0
        assert page.locator("svg:visible").count() == len(CLASS_FIGURES | GROUP_FIGURES)
