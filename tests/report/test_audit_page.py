"""The HTML report, in headless Chromium."""

import re
import shutil
from itertools import product

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from prefixlint.cost.traffic import usd_per_1k_requests, usd_per_month
from prefixlint.model.lifetime import CADENCES
from prefixlint.model.report import CandidateCall, Pool, Report, Size, Skipped, Traffic
from prefixlint.report import render
from prefixlint.report.totals import total_cost
from prefixlint.report.wording import usd
from tests.report.samples import CHAT, CLOCK, COST, LOSS, REPORT, large_report, report_full_of, site

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("no Chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. No page may raise, complain or ask for anything but itself."""
    pages, problems = [], []

    def open_report(report, **options):
        path = tmp_path / "audit.html"
        path.write_text(render(report, "html"), encoding="utf-8")
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not problems


def with_traffic(report, traffic):
    prompts = tuple(replace(prompt, traffic=traffic) for prompt in report.prompts)
    return replace(report, prompts=prompts, traffic=traffic)


def headline(page):
    return page.inner_text(".total")


def shown(page, selector):
    return page.evaluate(
        "s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility()).length", selector
    )


def test_the_script_and_the_package_agree_on_money(visit):
    losses = [
        replace(LOSS, cadence=cadence, history=history, ttl_seconds=ttl, changed_share=share)
        for cadence, history, ttl, share in product(CADENCES, (False, True), (30, 300, 86_400), (None, 0.3))
    ]
    losses += [replace(loss, usd_per_cold_token=4e-7) for loss in losses]
    traffics = [
        Traffic(*fields) for fields in product((None, 0, 3, 1e4, 1e8), (1, 7.5), (None, 3000), (None, 0, 0.4))
    ]
    in_script = visit(REPORT).evaluate(
        """([losses, traffics]) => losses.flatMap(loss => traffics.flatMap(traffic => {
            const amount = usdPer1kRequests(loss, traffic);
            return [amount, usdPerMonth(amount, traffic)];
        }))""",
        to_builtins([losses, traffics]),
    )
    expected = []
    for loss, traffic in product(losses, traffics):
        amount = usd_per_1k_requests(loss, traffic)
        expected += [amount, usd_per_month(amount, traffic)]
    assert in_script == pytest.approx(expected, abs=1e-9)


def test_the_script_and_the_package_round_alike(visit):
    amounts = [0, 1e-12, 1e-5, 0.00455, 0.00999999, 0.01, 1.005, 8.125, 8.355, 1234567.895]
    assert visit(REPORT).evaluate("amounts => amounts.map(usd)", amounts) == [usd(each) for each in amounts]


def test_changing_the_traffic_updates_the_figures(visit):
    page = visit(REPORT)
    assert headline(page) == "$11.36 for 1,000 requests to 1 prompt"
    page.fill("[name=requests_per_day]", "2000")
    page.fill("[name=history_tokens]", "3000")
    month = usd(total_cost(with_traffic(REPORT, Traffic(2000, 5, 3000))).usd_per_month)
    assert headline(page) == f"{month} a month"
    assert page.locator(".amount b").all_inner_texts() == [month] * 4
    assert page.inner_text(".price").endswith(f"({month} a month)")
    page.click("text=Reset")
    assert headline(page) == "$11.36 for 1,000 requests to 1 prompt"


def test_a_prompt_keeps_its_own_traffic_until_that_field_is_changed(visit):
    report = large_report(2)
    report = replace(report, prompts=(report.prompts[0], replace(report.prompts[1], traffic=Traffic(9e4))))
    page = visit(report)
    assert page.inner_text("#total") == usd(total_cost(report).usd_per_month)
    assert "leaves out 1 prompt" in page.inner_text("#total-note")
    page.fill("[name=turns_per_conversation]", "2")
    own = replace(report, prompts=(replace(report.prompts[1], traffic=Traffic(9e4, 2)),))
    assert page.inner_text("#total") == usd(total_cost(own).usd_per_month)
    page.fill("#prompt-0 .rate", "90000")
    both = (replace(each, traffic=Traffic(9e4, 2), pool=Pool(each.id)) for each in report.prompts)
    assert page.inner_text("#total") == usd(total_cost(replace(report, prompts=tuple(both))).usd_per_month)


def test_an_impossible_value_is_refused(visit):
    page = visit(with_traffic(REPORT, Traffic(2000)))
    before = headline(page)
    page.fill("[name=requests_per_day]", "-5")
    assert headline(page) == before
    assert "last valid value" in page.inner_text("#traffic-problem")


def test_the_reason_for_a_zero_goes_once_there_is_a_price(visit):
    loss = replace(LOSS, cadence="hour")
    cost = replace(COST, usd_per_1k_requests=0.0, reason="it depends on the traffic", loss=loss)
    page = visit(Report((replace(CLOCK, cost=cost),), (replace(CHAT, losses=(loss,)),), 1))
    assert (shown(page, ".reason"), shown(page, "#fixes")) == (1, 0)
    page.fill("[name=requests_per_day]", "500")
    assert (shown(page, ".reason"), shown(page, "#fixes")) == (0, 1)


@pytest.mark.parametrize(("size", "fixes", "note"), [(1, 1, "all"), (4, 3, "92%"), (40, 5, "22%")])
def test_the_page_opens_with_the_few_costliest_fixes(visit, size, fixes, note):
    page = visit(large_report(size))
    amounts = [float(each[1:]) for each in page.locator("#fix-list b").all_inner_texts()]
    assert len(amounts) == fixes and amounts == sorted(amounts, reverse=True)
    assert f"for {note} of" in page.inner_text("#fixes-note")


def test_a_finding_that_loses_the_same_tokens_is_among_the_fixes(visit):
    loss = replace(LOSS, fingerprint="second")
    second = replace(CLOCK, fingerprint="second", cost=replace(COST, loss=loss))
    page = visit(Report((CLOCK, second), (replace(CHAT, losses=(LOSS, loss)),), 1))
    assert page.inner_text("#total") == "$11.36"
    assert page.locator("#fix-list b").all_inner_texts() == ["$11.36"] * 2
    assert "need fixing too" in page.inner_text("#fixes-note")


def test_a_fix_is_worth_its_losses_in_every_prompt(visit):
    page = visit(replace(REPORT, prompts=(CHAT, replace(CHAT, id="other"))))
    assert page.inner_text("#fix-list .amount").split("\n") == [
        "$22.71",
        "per 1,000 requests to each of 2 prompts",
    ]


def test_a_loss_of_history_alone_is_priced_by_a_stated_length(visit):
    loss = replace(LOSS, tokens=0)
    page = visit(
        Report((replace(CLOCK, cost=replace(COST, loss=loss)),), (replace(CHAT, losses=(loss,)),), 1)
    )
    assert page.inner_text("#total") == "$3.00"
    assert "assumed to have 2,000 tokens" in page.inner_text("#total-note")
    page.fill("[name=history_tokens]", "4000")
    assert page.inner_text("#total") == "$6.00"


def test_routes_and_prompts_share_the_requests_of_a_day(visit):
    routes = replace(CHAT, losses=(LOSS, replace(LOSS, route=1, tokens=9000)))
    own = replace(CHAT, id="batch", pool=Pool("batch/**"), traffic=Traffic(500))
    seen = tuple(replace(finding, facts=None) for finding in REPORT.findings)

    def report(rate):
        shared = (replace(each, traffic=Traffic(rate)) for each in (routes, replace(CHAT, id="other")))
        return replace(REPORT, findings=seen, prompts=(*shared, own), traffic=Traffic(rate))

    page = visit(report(2000))
    assert headline(page) == f"up to {usd(total_cost(report(2000)).usd_per_month)} a month"
    assert not headline(visit(replace(report(2000), findings=REPORT.findings))).startswith("up to")
    page = visit(report(2000))
    page.fill("[name=requests_per_day]", "9000")
    assert page.inner_text("#total") == usd(total_cost(report(9000)).usd_per_month)


def test_a_bar_is_drawn_to_token_scale(visit):
    page = visit(REPORT)
    stable, ahead, behind = (
        each.bounding_box() for each in page.locator(".bar :is(.stable, .stranded)").all()
    )
    scale = behind["width"] / 4618
    assert [stable["width"] / scale, ahead["width"] / scale] == pytest.approx([72, 952], rel=0.01)
    assert page.locator(".bar .minimum").bounding_box()["x"] == pytest.approx(behind["x"])
    assert page.locator(".bar span").all_inner_texts() == [
        "break: the time, every minute",
        "minimum: 1,024",
    ]


def test_the_trail_runs_from_made_to_sent(visit):
    marks = visit(REPORT).locator(".trail mark").all_inner_texts()
    assert marks == ["datetime.now()", "self.identity()", "{now}", "# Guidelines", "client.responses.create"]


def test_a_thousand_findings_are_paged_and_filtered(visit):
    page = visit(large_report(1000))
    assert (shown(page, ".finding"), shown(page, ".prompt")) == (20, 10)
    page.click("#findings .more")
    assert shown(page, ".finding") == 40
    page.select_option("[name=severity]", "error")
    assert page.inner_text("#matches") == "500 of 1,000 findings."
    page.select_option("[name=rule]", "clock-in-prefix")
    assert page.inner_text("#matches") == "250 of 1,000 findings."
    page.fill("[name=path]", "AGENT12.py")
    assert shown(page, ".finding") == 1
    page.click(".finding:not([hidden]) summary")
    page.click(".finding:not([hidden]) a[href^='#prompt']")
    assert page.locator(".prompt:target .where").first.inner_text() == "service2/agent12.py:153"
    assert shown(page, ".prompt:target") == 1


def test_a_link_opens_a_finding_that_the_filter_hides(visit):
    page = visit(large_report(4))
    page.select_option("[name=severity]", "note")
    page.click("#fix-list a")
    assert shown(page, ".finding:target .trail") == 1


def test_print_opens_the_trails_and_lists_later_pages(visit):
    page = visit(large_report(30), color_scheme="dark")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (shown(page, ".finding"), shown(page, ".trail"), shown(page, "button")) == (30, 20, 0)
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "light"
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert shown(page, ".trail") == 1


def contrast(*colours):
    """As WCAG defines it, for two `rgb(...)` colours."""
    luminances = []
    for colour in colours:
        channels = [int(each) / 255 for each in re.findall(r"\d+", colour)]
        linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
        luminances.append(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05)
    return max(luminances) / min(luminances)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_in_both_schemes(visit, scheme):
    page = visit(large_report(4), color_scheme=scheme)
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    inks = set(page.evaluate("[...document.querySelectorAll('main *')].map(e => getComputedStyle(e).color)"))
    assert (contrast(paper, "rgb(0, 0, 0)") < 2) == (scheme == "dark")
    assert min(contrast(ink, paper) for ink in inks) >= 4.5


def test_a_narrow_screen_needs_no_sideways_scrolling(visit):
    page = visit(report_full_of("unbroken" * 30), viewport={"width": 340, "height": 700})
    page.click(".pieces summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_users_text_stays_text(visit):
    text = "</script><!--\"'><u id=added>{{ 1 }}&amp;"
    page = visit(report_full_of(text))
    assert page.locator("u, [id=added]").count() == 0
    for selector in (
        "#fix-list .message",
        ".finding .message",
        ".trail mark",
        "#unseen li:last-child code",
        ".row .name a",
    ):
        assert page.inner_text(selector) == text
    assert page.get_attribute(".bar .stable", "title").endswith(text)


def test_the_page_reads_without_its_script(visit):
    page = visit(replace(REPORT, skipped=(Skipped("old.py", "bad syntax"),)), java_script_enabled=False)
    assert "$11.36 for 1,000 requests" in page.inner_text("#cost")
    assert CLOCK.message in page.text_content("#findings")
    assert COST.assumptions[0] in page.inner_text("#assumptions")
    assert "Skipped old.py: bad syntax" in page.inner_text("#unseen")


def test_no_prompt_is_not_shown_as_no_cost(visit):
    assert headline(visit(Report((), (), 3))) == "No prompts found"


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({}, "$0.00 every prompt was seen"),
        ({"prompts": (CHAT,)}, "Not known"),
        ({"unread_calls": (CandidateCall(CHAT.site, "acme.chat", ("messages",)),)}, "Not known"),
        ({"skipped": (Skipped("old.py", "bad syntax"),)}, "Not known"),
        ({"baselined": 2}, "Nothing new"),
    ],
)
def test_zero_is_shown_only_where_everything_was_seen(visit, changes, start):
    report = replace(Report((), (replace(CHAT, complete=True),), 1), **changes)
    page = visit(report)
    assert headline(page).startswith(start)
    assert page.inner_text("main").count("$0.00") == (not changes)
    assert ("$0.00" in visit(report, java_script_enabled=False).inner_text("main")) == (not changes)


def test_a_finding_in_unseen_text_is_not_priced_at_zero(visit):
    loss = replace(LOSS, tokens=0, history=False)
    cost = replace(COST, usd_per_1k_requests=0.0, loss=loss)
    page = visit(Report((replace(CLOCK, cost=cost),), (replace(CHAT, losses=(loss,)),), 1))
    assert "$0.00" not in page.inner_text("main")
    assert page.inner_text(".price").startswith("not known")


def test_the_table_lists_the_largest_first_and_keeps_a_small_broken_prompt_in_sight(visit):
    clean = [
        replace(CHAT, id=f"p{n}", site=site(n), symbol=f"p{n}", size=Size(100 * n), losses=())
        for n in range(1, 21)
    ]
    page = visit(replace(REPORT, prompts=(replace(CHAT, size=Size(5)), *clean)))
    names = page.locator(".row:visible .name a").all_inner_texts()
    assert names == ["p20", "p19", "p18", "p17", "p16", "p15", "Agent.reply"]
    assert page.inner_text(".row:last-child .amount b") == "$11.36"
    page.click("#inventory .more")
    assert shown(page, ".row") == 14


def test_notes_can_be_revealed_and_do_not_join_the_total(visit):
    note = replace(CLOCK, severity="note", fingerprint="note", message="slight")
    page = visit(replace(REPORT, hidden_notes=(note,)))
    before = headline(page)
    assert shown(page, ".finding") == 1
    assert "1 error, 1 note" in page.inner_text(".row")
    page.check("[name=notes]")
    assert (shown(page, ".finding"), headline(page)) == (2, before)
