"""An answer in a model's words, or in the sources' own. With no evidence there is neither."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from workbench.agent.citing import Piece
from workbench.errors import ServiceError
from workbench.evidence.run import Answer, Citation, Findings, counted
from workbench.evidence.wording import as_text
from workbench.library import words
from workbench.models.chat import Chat
from workbench.paths import resource
from workbench.runtime.operations.asking import ask_model
from workbench.runtime.stopping import Stopped
from workbench.runtime.stored_calls import Call, Failed, StoredCalls, key_of

_EXAMPLE_ROLES = ("system", "user", "assistant")
_SHARED_WORDS = 0.75
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s+[A-Z]|\s*$)|$)", re.MULTILINE)
_QUOTED_PASSAGES = 3
_QUOTED_RECORDS = 8
_CODE_OR_MARKER = re.compile(r"```.*?```|`[^`\n]*`|(?P<space> ?)\[(?P<numbers>\d{1,3}(?:\s*[,;–-]\s*\d{1,3})*)\]", re.S)


class _Draft:
    """Numbers citations in the order that the text uses them."""

    def __init__(self) -> None:
        self.text = ""
        self.citations: dict[int, Citation] = {}
        self.markers: list[tuple[int, int, int]] = []

    def cite(self, citation: Citation) -> None:
        number = self.citations.setdefault(citation.number, replace(citation, number=len(self.citations) + 1)).number
        self.text += "" if self.text.endswith((" ", "]", "\n")) or not self.text else " "
        self.markers.append((len(self.text), len(self.text) + len(f"[{number}]"), number))
        self.text += f"[{number}]"

    def answer(self, label: str, model: str | None = None) -> Answer:
        return Answer(self.text.rstrip(), list(self.citations.values()), label, model, self.markers)


def answer(
    question: str, pieces: Sequence[Piece], found: Findings, chat: Chat | None, calls: StoredCalls, *, may_spend: bool
) -> Answer:
    """The model's if it can be had and cites its evidence. Otherwise quotes, with the reason."""
    if chat is None:
        return _quoted(pieces, found, "No model is chosen.")
    call = _call(chat, calls, question, pieces)
    try:
        if may_spend:
            [reply] = calls.made([call], str, "model_calls", 1)
        elif (stored := calls.find([call.key], str, "model_calls").get(call.key)) is not None:
            reply = stored
        else:
            return _quoted(pieces, found, "A rerun spends no tokens on a new answer.")
    except ServiceError as error:
        return _quoted(pieces, found, str(error))
    except Stopped:
        return _quoted(pieces, found, "The model's answer was stopped.")
    if isinstance(reply, Failed):
        return _quoted(pieces, found, f"No answer was written: {reply.problem.rstrip('.')}.")
    if written := _written(reply, pieces, chat.model) or _matched(reply, pieces, chat.model):
        return written
    calls.forget(call.key)  # So that asking for the answer again asks the model again.
    return _quoted(pieces, found, f"The answer from {chat.model} cited no source.")


def _quoted(pieces: Sequence[Piece], found: Findings, why: str) -> Answer:
    records = [piece for piece in pieces if piece.citation.record is not None]
    passages = [piece for piece in pieces if piece.citation.record is None]
    draft = _Draft()
    if records:
        verified = sum(found.records[number].verified for number in found.shown_records)
        draft.text = f"{verified:,} of {counted(len(found.shown_records), 'record')} verified"
        draft.text += f". The first {_QUOTED_RECORDS}:\n" if verified > _QUOTED_RECORDS else ":\n"
    for piece in records[:_QUOTED_RECORDS]:
        values = found.records[piece.citation.record or 0].values.values()
        draft.text += "• " + ", ".join(as_text(value)[:200] for value in values if value is not None)
        draft.cite(piece.citation)
        draft.text += "\n"
    for piece in passages[:_QUOTED_PASSAGES]:
        draft.text = f"{draft.text.rstrip()}\n\n“{piece.words}”".lstrip()
        draft.cite(piece.citation)
    return draft.answer(f"{'Checked records' if records else 'Quoted passages'}, not a model's words. {why}".strip())


def _call(chat: Chat, calls: StoredCalls, question: str, pieces: Sequence[Piece]) -> Call[str]:
    evidence = "\n".join(f"[{piece.citation.number}] {piece.about}: {piece.words}" for piece in pieces)
    *opening, template = resource("prompts/answer.txt").read_text("utf-8").split("\n---\n")
    example = [{"role": role, "content": text} for role, text in zip(_EXAMPLE_ROLES, opening, strict=True)]
    prompt = template.format(question=question, evidence=evidence).rstrip()
    key = key_of("answer", chat.model, question, [(piece.about, piece.words) for piece in pieces])
    return Call(key, lambda: ask_model(chat, calls.usage, prompt, None, example))


def _written(reply: str, pieces: Sequence[Piece], model: str) -> Answer | None:
    """None if the reply cites none of the evidence."""
    known = {piece.citation.number: piece.citation for piece in pieces}
    draft, position = _Draft(), 0
    for match in _CODE_OR_MARKER.finditer(reply):
        if not match["numbers"]:
            continue
        numbers = [
            number
            for first, last in re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", match["numbers"])
            for number in range(int(first), int(last or first) + 1)
        ]
        cited = [known[number] for number in numbers if number in known]
        if not cited and not match["space"]:
            continue  # An index, as in items[0].
        draft.text += reply[position : match.start()]
        position = match.end()
        for citation in cited:
            draft.cite(citation)
        if not cited:
            draft.text += " [no such source]"
    draft.text += reply[position:]
    return draft.answer(f"Written by {model} from the evidence.", model) if draft.citations else None


def _matched(reply: str, pieces: Sequence[Piece], model: str) -> Answer | None:
    """Small models leave the numbers out. A sentence then cites the quote with its figures and most of its words."""
    stems_of = [{*words.stems(f"{piece.about} {piece.words}"), *_denials(piece.words)} for piece in pieces]
    draft, position = _Draft(), 0
    for sentence in _SENTENCE.finditer(reply):
        said = set(words.key_stems(sentence[0]))
        needed = {stem for stem in said if stem[0].isdigit()} | _denials(sentence[0])
        shares = [len(said & stems) / max(len(said), 1) if needed <= stems else 0 for stems in stems_of]
        draft.text += reply[position : sentence.end()]
        position = sentence.end()
        if max(shares) >= _SHARED_WORDS:
            draft.cite(pieces[shares.index(max(shares))].citation)
        elif len(said) > 2:
            draft.text += " [no source]"
    label = f"Written by {model}, which cited nothing. Each sentence is linked to a quote that shares its words."
    return draft.answer(label, model) if draft.citations else None


def _denials(text: str) -> set[str]:
    """Each "no" or "not" with the word that it denies: "no flaws" shares its words with every page about flaws."""
    return {f"not {word}" for word in re.findall(r"(?:\b(?:no|not|never|cannot)|n['’]t)\s+(\w+)", text.lower())}
