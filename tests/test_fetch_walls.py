"""The walls here are written for the test, in the manner of common ones. None is a capture."""

import gzip

import pytest
import small_web
from researcher import ADVISORIES
from small_web import fetched
from warcio import ArchiveIterator

from workbench.library.readers.web_page import Wall, read_web_page

web, user = small_web.web, small_web.user

PROSE = "<p>The harbour wall was rebuilt in the spring, after the storms had taken away most of its northern end.</p>"
FORM = "<form><label>Name</label><input name=user><input type=password><button>Go</button></form>"
CHECK = (
    "<title>Just a moment...</title><h1>site.test</h1><p>Verifying you are human. This may take a few seconds.</p>"
    "<p>site.test needs to review the security of your connection before proceeding.</p><script>_cf_chl_opt={}</script>"
)
SHELL = "<title>App</title><noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>"
WALLS = [
    (Wall.BOT_CHECK, CHECK),
    (Wall.BOT_CHECK, "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>"),
    (Wall.BOT_CHECK, "<h1>One more step</h1><p>Please verify you are a human.</p><div class='h-captcha'></div>"),
    (Wall.BOT_CHECK, "<p>Our systems have detected unusual traffic from your network. Try again later.</p>"),
    (Wall.BOT_CHECK, "<p>Please enable JS and disable any ad blocker</p><script src=//captcha-delivery.test></script>"),
    (Wall.BOT_CHECK, "<title>Shop</title><p>Please complete the CAPTCHA to continue.</p>"),
    (Wall.LOGIN, f"<title>Sign in to Forge · Forge</title><p>We will never ask for your password by mail.</p>{FORM}"),
    (Wall.LOGIN, f"<title>Портал</title><h1>Вход</h1>{FORM}"),
    (Wall.LOGIN, "<title>Log in | Wiki</title><form><input type=email><button>Next</button></form><p>Need help?"),
    (Wall.LOGIN, "<title>Minutes</title><h1>Minutes</h1><p>You must be logged in to view this page.</p>"),
    (Wall.LOGIN, "<title>Report</title><p>Please sign in to continue.</p>"),
    (Wall.PAYWALL, f"<h1>Harbour</h1>{PROSE * 5}<p>Subscribe to continue reading.</p>"),
    (Wall.PAYWALL, f"<h1>Harbour</h1>{PROSE}<div class=paywall>This article is for subscribers only.</div>"),
    (Wall.PAYWALL, f'<script type=application/ld+json>{{"isAccessibleForFree": "False"}}</script>{PROSE}'),
    (Wall.COOKIES, "<title>News</title><p>Please accept cookies to continue.</p>"),
    (Wall.COOKIES, "<h1>We value your privacy</h1><p>We and our partners use cookies.</p><button>Accept all</button>"),
    (Wall.JAVASCRIPT, SHELL),
    (Wall.JAVASCRIPT, "<title>App</title><div id=app>Loading…</div><script src=app.js></script>"),
    (Wall.JAVASCRIPT, "<nav><a href=/>Home</a></nav><noscript>This site requires JavaScript.</noscript>"),
    (Wall.JAVASCRIPT, "<h1>JavaScript is not available.</h1><p>Please enable JavaScript to use this site.</p>"),
]
CONTENT = [
    "<title>How a CAPTCHA works</title><p>A CAPTCHA says “Verify you are human”, and shows some pictures.</p>",
    f"<title>CAPTCHA - Encyclopedia</title><h1>CAPTCHA</h1>{PROSE * 3}",
    f"<title>Are you a robot?</title><h1>Are you a robot?</h1>{PROSE * 5}",
    "<title>Bot checks</title><p>Such pages all say:</p><blockquote>Checking your browser.</blockquote>",
    f"<title>How to log in</title><p>Sign in to view the dashboard.</p>{PROSE * 4}",
    "<title>Login forms</title><p>Write this.</p><pre>&lt;input type=password></pre>",
    f"<title>Mast</title><header>{FORM}</header><p>12 m</p>",
    f"<title>Mast</title><div>{FORM}</div><p>The mast is 12 m tall.</p>",
    "<title>Mast</title><p>The mast is 12 m tall.</p><p>You must be logged in to post a comment.</p>",
    "<title>Mast</title><p>The mast is 12 m tall.</p><noscript>Please enable JavaScript.</noscript><script></script>",
    "<title>Contact</title><p>Write to us at 4 Quay Street.</p><form><input><div class='g-recaptcha'></div></form>",
    "<title>Mast</title><p>The mast is 12 m tall.</p><div class=cookies>We use cookies.<button>Accept</button></div>",
    "<title>Mast</title><p>The mast is 12 m tall.</p><div>We use cookies to count visits.<button>Accept</button></div>",
    "<title>Cookie policy</title><p>We use cookies to count visits.</p><button>Accept</button>",
    "<title>Reports</title><ul><li><a href=a>Spring</a><li><a href=b>Autumn</a></ul><script src=a.js></script>",
]


def read(markup):
    return read_web_page(f"<!doctype html><html>{markup}".encode(), is_html=True)


def test_walls_are_named():
    assert [(markup, read(markup).wall) for wall, markup in WALLS if read(markup).wall is not wall] == []


def test_a_page_about_walls_or_with_a_form_beside_it_is_content():
    assert [(markup, wall) for markup in CONTENT if (wall := read(markup).wall)] == []


def test_a_wall_is_named_whatever_its_status_and_is_asked_for_once(web, user):
    site = web.site("site.test")
    cases = [((status, CHECK, {}), "a bot check") for status in (200, 403, 429, 503)] + [
        ((202, "", {"x-amzn-waf-action": "challenge"}), "a bot check"),
        ((401, "", {}), "login wall (HTTP 401)"),
        ((403, FORM, {}), "login wall (HTTP 403)"),
        ((402, "", {}), "paywall"),
        (SHELL, "needs JavaScript"),
    ]
    site.pages |= {f"/{number}": page for number, (page, _) in enumerate(cases)}
    urls = [f"{site.url}/{number}" for number in range(len(cases))]
    for _ in range(2):
        for reason, (_, named) in zip(fetched(user, *urls), cases, strict=True):
            assert named in reason and reason.endswith("supply a saved copy")
    assert len(site.asked) == len(cases)


def test_the_free_opening_of_a_paid_article_is_kept_and_marked(web, user):
    site = web.site("site.test")
    site.pages["/a"] = f"<html><h1>Harbour</h1>{PROSE * 6}<div class=paywall>Subscribe to keep reading.</div>"
    run = user.run(f"pages = fetch('{site.url}/a'); print(pages[0].meta['paywalled']); show(pages)")
    assert (run.stdout, run.kept) == ("True\n", ["a"])
    assert run.json["notes"][0]["message"].startswith("1 page may be cut short by a paywall")


@pytest.mark.skipif(not ADVISORIES.exists(), reason="the shared advisories and extraction pages are absent")
def test_no_real_page_is_taken_for_a_wall():
    with (ADVISORIES / "pages.warc.gz").open("rb") as file:
        pages = [r.content_stream().read() for r in ArchiveIterator(file) if r.rec_type == "response"]
    pages += [gzip.decompress(path.read_bytes()) for path in ADVISORIES.with_name("extraction").glob("pages/*")]
    assert len(pages) == 1755 + 181
    read_pages = (read_web_page(page, is_html=True) for page in pages)
    assert [page for page in read_pages if page.wall or page.moved_to] == []
