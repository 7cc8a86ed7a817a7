"""Tells a wall from a page.

A wall makes a demand of its reader, and says little else. So a demand counts only at the start of a sentence, where
an article about walls would not have it, and only while the page's own sentences are few.
"""

import re
from collections.abc import Iterator

from workbench.library.readers.html_parts import remove_furniture, remove_unseen
from workbench.library.readers.html_text import Element, text_of
from workbench.library.readers.web_page import Wall


def _opening(*ways: str) -> re.Pattern[str]:
    polite = r"(?:(?:please|sorry|oops|we're sorry|unfortunately|to (?:continue|proceed)),? )*"
    return re.compile(rf"{polite}(?:{'|'.join(ways)})")


_MUST = r"(?:you (?:must|need to|have to|will need to) )?"
_GO_ON = r"(?:continue|proceed|keep reading|(?:read|view|see|access|unlock|use|get) (?:th(?:is|e)|it|more|full|on)\b)"
_VERIFY = r"(?:(?:verify|confirm)(?:ing)?|prove|mak(?:e|ing) sure|let us know)"
_NOT_A_BOT = r"you(?: are|'re) (?:a |not a )?(?:human|real person|robot|bot)"
_DEMANDS = {
    Wall.BOT_CHECK: _opening(
        rf"(?:we (?:just )?need to |help us )?{_VERIFY} (?:that )?{_NOT_A_BOT}",
        r"are you (?:a )?(?:human|robot|bot)\?", r"checking (?:your browser|if the site connection)",
        r"(?:complete|solve) th(?:e|is) (?:security check|captcha|challenge) (?:below|to )",
        r"press (?:&|and) hold to c",
        r"(?:our systems? ha(?:s|ve)|we(?: have|'ve)?) detected unusual (?:traffic|activity)",
        r"(?:enter|type) the characters you see", r"performing security verification", r"you have been blocked",
        r"request unsuccessful\W+\w+ incident", r"as you were browsing,? something about your browser",
    ),
    Wall.PAYWALL: _opening(
        rf"{_MUST}(?:subscribe|become a (?:member|subscriber)|upgrade)(?: now| today| or \w+ ?\w*)? to {_GO_ON}",
        r"(?:to )?(?:continue|keep) reading\b.{0,40}\bsubscri", r"to read the full \w+,? (?:please )?subscribe",
        r"this (?:\w+ ){1,2}is (?:\w+ ){0,2}(?:for|to) (?:\w+ ){0,2}(?:subscribers|members)",
        r"you(?: have|'ve) (?:reached|read|used) .{0,30}\b(?:free (?:articles?|stories)|article limit)",
        r"this is a preview of subscription content", r"(?:buy|purchase|rent) (?:this|the full) (?:article|chapter)",
        r"you do(?: not|n't) (?:currently )?have access to this (?:article|content|chapter)",
        r"(?:a )?subscription (?:is )?required",
    ),
    Wall.LOGIN: _opening(
        rf"{_MUST}(?:(?:sign|log) ?-?in|register|create an? (?:free )?account)(?: or [\w ]{{3,25}})? to {_GO_ON}",
        r"you (?:must|need to|have to) be (?:logged|signed) in(?:\W*$| to (?!post|comment|reply|leave|vote|rate))",
        r"(?:login|authentication|sign-in) (?:is )?required\W*$",
    ),
    Wall.COOKIES: _opening(
        rf"{_MUST}(?:accept|allow|enable) (?:all |our )?cookies(?: to {_GO_ON}| in your browser)", r"enable cookies\.",
        r"cookies (?:must be enabled|are (?:disabled|required|turned off|not enabled))", r"before you continue to \w+$",
        r"your browser (?:does not|doesn't) (?:support|accept) cookies",
        r"this (?:web)?site (?:requires|needs) cookies",
    ),
    Wall.JAVASCRIPT: _opening(
        rf"{_MUST}(?:enable|turn on|activate) (?:javascript|js)\b(?!.*\bcomments\b)",
        r"javascript (?:is|must be|needs to be|seems to be) (?:required|disabled|not |enabled|turned o|needed)",
        r"(?:this|the|our) (?:web ?)?(?:site|page|app|application) (?:requires|needs) javascript",
        r"(?:but )?.{0,50}\b(?:doesn't|does not|won't) work (?:\w+ )?without javascript",
        r"we(?: have|'ve) detected that javascript", r"your browser (?:does not|doesn't) support javascript",
    ),
}  # fmt: skip
# How many characters of its own sentences a page may have beside such a demand.
_ROOM = {Wall.BOT_CHECK: 300, Wall.PAYWALL: 300, Wall.LOGIN: 300, Wall.COOKIES: 300, Wall.JAVASCRIPT: 200}
_LONGEST_STUB = 1000  # Where the text itself breaks off with the demand.
_SAID_BY_A_FORM = 600
_LONGEST_SHELL = 400

_CHECK_TITLE = re.compile(
    r"(?:just a moment|one moment, please|attention required|pardon our interruption|human verification|bot check"
    r"|robot check|security check(?:point)?|client challenge|are you a (?:robot|human)|captcha|ddos-guard"
    r"|checking your browser|making sure you're not a bot|access to this page has been denied)[.…!?]*(?: [|–-] .*)?"
)
_CHECK_SCRIPT = re.compile(r"cf[-_]chl[-_]|captcha-delivery|px-captcha|_Incapsula_Resource|awswaf|anubis_challenge")
_CAPTCHA = re.compile(r"[\"' ](?:g-recaptcha|h-captcha|cf-turnstile)[\"' ]")
_LOGIN_TITLE = re.compile(
    r"(?:^|[|·:–-] )(?:please |member |user )?(?:(?:sign|log) ?-?(?:in|on)|anmelden|anmeldung|connexion|iniciar sesión)"
    r"(?: to .{1,40}| required| or .{1,20})?(?:$| [|·–-])"
)
_NOT_FREE = re.compile(r"\"isAccessibleForFree\"\s*:\s*\"?false", re.IGNORECASE)
_ABOUT_COOKIES = re.compile(r"cookie|consent|personali[sz]ed|\bpartners\b|privacy")
_ACCEPT = re.compile(r"\W*(?:accept|allow all|(?:i )?agree|alle akzeptieren|zustimmen|tout accepter|aceptar)\b")
_WAITING = re.compile(r"\W*(?:(?:loading|please wait|redirecting)\W*)*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def wall_of(root: Element, markup: str, title: str, text: str, *, refused: bool) -> Wall | None:
    """`text` is the page's main text, and is short. This uses up the tree."""
    title, main = _plain(title), list(_sentences(text))
    own = [sentence for sentence in main if _is_statement(sentence) and not _demanded([sentence])]
    said = sum(map(len, own))
    has_script = any("json" not in script.get("type", "") for script in root.iter("script"))
    buttons = root.xpath("//button//text() | //input[@type='submit']/@value | //a[@role='button']//text()")
    without_scripts = _demanded([s for note in root.iter("noscript") for s in _sentences(text_of(note))])
    remove_unseen(root)
    # The main text has lost the boxes that are named as paywalls, consent forms and the like.
    remove_furniture(root)
    for part in list(root.iter("noscript", "pre", "code", "blockquote", "q")):
        part.clear(keep_tail=True)
    demands = _demanded([sentence for sentence in _sentences(text_of(root)) if sentence != title or not said])
    fields = {field.get("type", "text").lower() for field in root.iter("input")}

    signs_of_a_check = (
        Wall.BOT_CHECK in demands,
        bool(_CHECK_TITLE.fullmatch(title)),
        bool(_CHECK_SCRIPT.search(markup) or (_CAPTCHA.search(markup) and "password" not in fields)),
    )
    is_bare = not said and len(text) < _LONGEST_SHELL
    if any(signs_of_a_check) and (refused or sum(signs_of_a_check) > 1) and (refused or said < _SAID_BY_A_FORM):
        return Wall.BOT_CHECK
    if is_bare and (signs_of_a_check[1] or _CHECK_SCRIPT.search(markup) or (signs_of_a_check[2] and not fields)):
        return Wall.BOT_CHECK
    # A list of links has no sentences either.
    rest = max(said, len(text) // 3)
    if wall := next((wall for wall in _DEMANDS if wall in demands and (refused or rest < _ROOM[wall])), None):
        return wall
    if Wall.PAYWALL in demands or _NOT_FREE.search(markup):
        is_stub = refused or rest < (_LONGEST_STUB if Wall.PAYWALL in _demanded(main) else _ROOM[Wall.PAYWALL])
        return Wall.PAYWALL if is_stub else Wall.PAYWALL_AHEAD
    is_named_login = any(map(_LOGIN_TITLE.search, (title, *main[:1])))
    if "password" in fields and (is_bare or refused or (is_named_login and said < _SAID_BY_A_FORM)):
        return Wall.LOGIN
    if is_named_login and fields & {"text", "email"} and said < _ROOM[Wall.LOGIN]:
        return Wall.LOGIN
    on_cookies = sum(len(sentence) for sentence in own if _ABOUT_COOKIES.search(sentence))
    is_policy = re.search(r"policy|notice|statement", title)
    is_headed_so = any(map(_ABOUT_COOKIES.search, (title, *main[:1])))
    is_all_cookies = on_cookies > len(text) / 4 and (on_cookies == said or (is_headed_so and on_cookies > said / 2))
    if is_all_cookies and not is_policy and any(_ACCEPT.match(_plain(button)) for button in buttons):
        return Wall.COOKIES
    if (is_bare and Wall.JAVASCRIPT in without_scripts) or (has_script and _WAITING.fullmatch(_plain(text))):
        return Wall.JAVASCRIPT
    return None


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def _sentences(text: str) -> Iterator[str]:
    return filter(None, (_plain(part).lstrip("#- ") for part in _SENTENCE_END.split(text)))


def _is_statement(sentence: str) -> bool:
    """Not a label, a link or a button."""
    return sentence.endswith((".", "。", "|")) or len(sentence) > 80 or bool(re.search(r"\w: \w", sentence))


def _demanded(sentences: list[str]) -> set[Wall]:
    return {wall for wall, demand in _DEMANDS.items() if any(map(demand.match, sentences))}
