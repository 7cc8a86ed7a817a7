"""One question in the exchange, with its cited answer and its cost."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from workbench.app.views import Pick, TurnView
from workbench.evidence.run import Answer, Citation
from workbench.evidence.wording import no_evidence, tally_line, whereabouts
from workbench.ui.commands import Commands
from workbench.ui.theme import Theme, small_font
from workbench.ui.widgets import button, column, escaped, label, restyle, row
from workbench.ui.workspace import Selection

_LAST_SENTENCE = re.compile(r"(?s)(.*(?:\n|[.!?\]]\s+(?=[A-Z])))?(.*)")
_PROMPT_CHARACTERS = 1500


class TurnCard(QWidget):
    def __init__(self, turn: TurnView, commands: Commands, theme: Theme) -> None:
        super().__init__()
        self.turn = turn
        self._commands = commands
        self._theme = theme
        prompt = turn.prompt or "Your own pipeline"
        self._question = label(
            prompt[:_PROMPT_CHARACTERS] + "…" * (len(prompt) > _PROMPT_CHARACTERS), "question", wrap=True
        )
        self._question.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.answer = label(wrap=True, rich=True)
        self.citations = label(wrap=True, rich=True)
        self.citations.setTextInteractionFlags(
            Qt.TextInteractionFlag.LinksAccessibleByMouse | Qt.TextInteractionFlag.LinksAccessibleByKeyboard
        )
        self.problem = label(name="problem", wrap=True)
        self.status = label(name="muted", wrap=True)
        self.facts = label(name="muted", wrap=True)
        self._again = button("Ask again", on_click=lambda: commands.ask(self.turn.prompt))
        self._write = button("Have the model write the answer", on_click=lambda: commands.write_answer(self.turn))
        for small in (self.citations, self.facts):
            small.setFont(small_font())
        for linked in (self.answer, self.citations):
            linked.linkActivated.connect(self._open_citation)
        buttons = row(self._again, self._write, None)
        parts = (self._question, self.status, self.problem, self.answer, self.citations, self.facts, buttons)
        self.setLayout(column(*parts, gap=10))

    def refresh(self, turn: TurnView, *, working_on_it: bool) -> None:
        self.turn, workspace = turn, self._commands.workspace
        job, answer = workspace.job, turn.answer
        current = working_on_it or (workspace.run is not None and workspace.run.turn == turn.id)
        restyle(self._question, "current", current)
        self.setToolTip("" if current or not turn.has_code else "Click the question to see its code and evidence")

        lit = workspace.source.citations if current and workspace.source else []
        if current and workspace.selection.pick and workspace.selection.pick.citation:
            lit = [workspace.selection.pick.citation]
        idle = {None: "This was interrupted before it ran.", "stopped": "Stopped."}.get(turn.status, "")
        facts = [
            answer.label if answer else no_evidence(turn.status, turn.tally) if turn.status else "",
            f"Pipeline: {turn.credit[:1].lower()}{turn.credit[1:]}." if turn.has_code else "",
            tally_line(turn.tally) if any(turn.tally.values()) else "",
            turn.usage.spent if turn.usage else "",
        ]
        for widget, text in (
            (self.status, f"{job.status}…" if job and working_on_it else idle),
            (self.problem, "" if working_on_it else str(turn.error or "")),
            (self.answer, self._answer_markup(answer, lit) if answer else ""),
            (self.citations, self._citation_markup(answer) if answer else ""),
            (self.facts, "\n".join(filter(None, facts))),
        ):
            widget.setText(text)
            widget.setVisible(bool(text))
        self._again.setVisible(not job and bool(turn.prompt) and turn.status != "ok" and not answer)
        can_write = bool(workspace.overview.model and answer and not answer.model)
        self._write.setVisible(not job and current and can_write)

    def _link(self, number: int) -> str:
        return f'<a href="{number}" style="text-decoration: none; color: {self._theme["accent"]}">[{number}]</a>'

    def _answer_markup(self, answer: Answer, lit: list[int]) -> str:
        parts, pieces = answer.parts(), []
        for index, (words, number) in enumerate(parts):
            # In "text [1][2]" the text belongs to both.
            following = [number, *(n for _, n in _while_empty(parts[index + 1 :]))]
            if words.strip() and set(following) & set(lit):
                lead, cited = _split_cited(words)
                pieces.append(f'{escaped(lead)}<span style="background: {self._theme["mark"]}">{escaped(cited)}</span>')
            else:
                pieces.append(escaped(words))
            pieces.append(self._link(number) if number else "")
        return f'<div style="line-height: 122%">{"".join(pieces)}</div>'

    def _citation_markup(self, answer: Answer) -> str:
        by_source: dict[int, list[Citation]] = {}
        for citation in answer.citations:
            by_source.setdefault(citation.source, []).append(citation)
        return "".join(
            f"<div style='margin-bottom: 3px'>{' '.join(self._link(c.number) for c in cited)} "
            f"{escaped(cited[0].title[:120])}{whereabouts(*cited)}</div>"
            for cited in by_source.values()
        )

    def _open_citation(self, number: str) -> None:
        for citation in self.turn.answer.citations if self.turn.answer else ():
            if str(citation.number) == number:
                pick = Pick(citation.source, citation.record, citation=citation.number)
                self._commands.show_turn(self.turn, Selection(pick=pick))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._question.geometry().contains(event.position().toPoint()):
            self._commands.show_turn(self.turn)


def _while_empty(parts: list[tuple[str, int | None]]) -> list[tuple[str, int | None]]:
    return parts[: next((index for index, (words, _) in enumerate(parts) if words.strip()), len(parts))]


def _split_cited(words: str) -> tuple[str, str]:
    """What comes before the cited stretch, and the stretch: a whole quotation, or else the last sentence."""
    if words.lstrip().startswith("“") and words.rstrip().endswith("”"):
        return words[: words.index("“")], words[words.index("“") :]
    match = _LAST_SENTENCE.match(words)
    assert match
    return match[1] or "", match[2]
