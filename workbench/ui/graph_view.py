"""Draws the evidence graph: steps, and flows as wide as their counts."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QHelpEvent,
    QKeyEvent,
    QLinearGradient,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from workbench.ui import step_words
from workbench.ui.graph_layout import BAR_WIDTH, LABEL_HEIGHT, LOSS_LABEL_HEIGHT, Flow, Node, lay_out
from workbench.ui.theme import Theme, small_font
from workbench.ui.widgets import tooltip
from workbench.ui.workspace import Selection, Workspace

_FALL = 12  # How far a dropped flow sinks as it fades.
_TOP_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop


def _ribbon(start: tuple[float, float], end: tuple[float, float], height: float) -> QPainterPath:
    (x0, y0), (x1, y1) = start, end
    middle = (x0 + x1) / 2
    path = QPainterPath(QPointF(x0, y0))
    path.cubicTo(middle, y0, middle, y1, x1, y1)
    path.lineTo(x1, y1 + height)
    path.cubicTo(middle, y1 + height, middle, y0 + height, x0, y0 + height)
    path.closeSubpath()
    return path


class GraphView(QAbstractScrollArea):
    def __init__(self, workspace: Workspace, theme: Theme) -> None:
        super().__init__()
        self._workspace, self._theme = workspace, theme
        self.graph = lay_out([], 0, 0)
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setAccessibleName("Evidence graph")
        self.setMinimumHeight(150)
        self.viewport().setMouseTracking(True)
        workspace.run_changed.connect(self._lay_out)
        workspace.selection_changed.connect(self._reveal_selection)
        for signal in (workspace.source_changed, workspace.job_changed, theme.changed):
            signal.connect(self.viewport().update)

    def step_area(self, node: Node) -> QRectF:
        top = node.y - LABEL_HEIGHT - 4
        return QRectF(node.x - 6, top, self.graph.column_width - 2, node.y + node.height + 6 - top)

    def loss_area(self, node: Node) -> QRectF:
        top = node.y + node.height + _FALL
        return QRectF(node.x - 6, top, self.graph.column_width - 2, LOSS_LABEL_HEIGHT - _FALL + 2)

    def _offset(self) -> QPointF:
        return QPointF(self.horizontalScrollBar().value(), self.verticalScrollBar().value())

    def _lay_out(self) -> None:
        run, room = self._workspace.run, self.maximumViewportSize()
        self.graph = lay_out(run.steps if run else [], room.width(), room.height() - 10)
        for bar, needed, shown in (
            (self.horizontalScrollBar(), self.graph.width, room.width()),
            (self.verticalScrollBar(), self.graph.height, room.height()),
        ):
            bar.setRange(0, max(0, int(needed - shown - 1)))
            bar.setPageStep(shown)
            bar.setSingleStep(20)
        self.viewport().update()

    def _reveal_selection(self) -> None:
        step = self._workspace.selection.step
        if step is not None and step < len(self.graph.nodes):
            area, view = self.step_area(self.graph.nodes[step]), self.viewport().rect()
            for bar, low, high, shown in (
                (self.horizontalScrollBar(), area.left(), area.right(), view.width()),
                (self.verticalScrollBar(), area.top(), area.bottom(), view.height()),
            ):
                bar.setValue(int(min(max(bar.value(), high - shown + 8), low - 8)))
        self.viewport().update()

    def _selection_at(self, point: QPointF) -> Selection:
        point = point + self._offset()
        for node in self.graph.nodes:
            if self.step_area(node).contains(point):
                return Selection(node.step.number)
            if (node.step.lost or step_words.loss(node.step)) and self.loss_area(node).contains(point):
                return Selection(node.step.number, only_lost=True)
        return Selection()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._workspace.select(self._selection_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        over_step = self._selection_at(event.position()).step is not None
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if over_step else Qt.CursorShape.ArrowCursor)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.verticalScrollBar().maximum():
            super().wheelEvent(event)
        else:
            bar, turned = self.horizontalScrollBar(), event.angleDelta()
            bar.setValue(bar.value() - (turned.x() or turned.y()) // 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step, total = self._workspace.selection.step, len(self.graph.nodes)
        move = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}.get(event.key())
        if move and total:
            self._workspace.select(Selection(0 if step is None else (step + move) % total))
        elif step is not None and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._workspace.select(Selection(step, only_lost=event.key() == Qt.Key.Key_Down))
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            step = self._selection_at(QPointF(event.pos())).step
            words = "" if step is None else tooltip(step_words.describe(self.graph.nodes[step].step))
            QToolTip.showText(event.globalPos(), words)
            return True
        return super().viewportEvent(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        workspace = self._workspace
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.viewport().rect(), self._theme.colour("surface"))
            if not self.graph.nodes:
                ended = workspace.run and workspace.run.status != "running"
                words = "This run took no steps." if ended else "Each step of a run appears here, with what it dropped."
                painter.setPen(self._theme.colour("faint"))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, words)
                return
            painter.translate(-self._offset())
            self._draw_selection(painter)
            for flow in self.graph.flows:
                self._draw_flow(painter, flow)
            for node in self.graph.nodes:
                painter.setOpacity(0.35 if workspace.source and node.step.number not in workspace.source.path else 1)
                self._draw_loss(painter, node)
                self._draw_step(painter, node)

    def _draw_selection(self, painter: QPainter) -> None:
        selection = self._workspace.selection
        if selection.step is not None and selection.step < len(self.graph.nodes):
            area = (self.loss_area if selection.only_lost else self.step_area)(self.graph.nodes[selection.step])
            painter.setPen(QPen(self._theme.colour("accent", 0.7), 1))
            painter.setBrush(self._theme.colour("tint", 0.6))
            painter.drawRoundedRect(area, 6, 6)

    def _draw_flow(self, painter: QPainter, flow: Flow) -> None:
        source = self._workspace.source
        on_path = source is not None and flow.origin in source.path and flow.target in source.path
        colour = "kept" if self.graph.nodes[flow.target].step.operation == "show" else "accent"
        if flow.end[0] > flow.start[0]:
            opacity = 0.45 if on_path else 0.1 if source else 0.26
            painter.fillPath(_ribbon(flow.start, flow.end, flow.height), self._theme.colour(colour, opacity))
            return
        # A loop: the flow goes back to a step that is not to its right.
        (x0, y0), (x1, y1) = flow.start, flow.end
        below = max(y0, y1) + self.graph.band_height + 20
        loop = QPainterPath(QPointF(x0, y0 + 1))
        loop.cubicTo(x0 + 40, below, x1 - 40, below, x1, y1 + 1)
        painter.strokePath(loop, QPen(self._theme.colour(colour, 0.7), 1.3, Qt.PenStyle.DashLine))

    def _draw_step(self, painter: QPainter, node: Node) -> None:
        theme, step, width = self._theme, node.step, self.graph.column_width - 4
        colour = {"show": "kept", "python": "muted"}.get(step.operation, "accent")
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(colour))
        painter.drawRoundedRect(QRectF(node.x, node.y, BAR_WIDTH, node.height), 2, 2)
        bold = QFont(self.font())
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setFont(small_font())
        amount = step_words.amount(step.passed, step.unit)
        if painter.fontMetrics().horizontalAdvance(amount) > width:
            amount = f"{step_words.rounded(step.passed)} {step.unit}"
        for top, font, pen, words in (
            (0, bold, "ink", step.name + (" !" if step.notes else "")),
            (17, small_font(), "faint", f"line {step.line}" + (f" ×{step.calls:,}" if step.calls > 1 else "")),
            (31, small_font(), colour, amount),
        ):
            painter.setFont(font)
            painter.setPen(theme.colour(pen))
            shown = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, int(width))
            painter.drawText(QRectF(node.x, node.y - LABEL_HEIGHT + top, width, 20), _TOP_LEFT, shown)

    def _draw_loss(self, painter: QPainter, node: Node) -> None:
        theme, step = self._theme, node.step
        lost = step_words.loss(step) or sum(step.lost.values())
        if not lost:
            return
        name = "merged" if step.operation == "dedupe" else "dropped"
        if node.lost_height:
            x, y, reach = node.x + BAR_WIDTH, node.y + node.height - node.lost_height, self.graph.column_width * 0.8
            fade = QLinearGradient(x, 0, x + reach, 0)
            fade.setColorAt(0, theme.colour(name, 0.5))
            fade.setColorAt(1, theme.colour(name, 0.0))
            painter.fillPath(_ribbon((x, y), (x + reach, y + _FALL), node.lost_height), fade)
        area = self.loss_area(node).adjusted(6, 3, -2, 0)
        painter.setFont(small_font())
        painter.setPen(theme.colour(name))
        painter.drawText(area, _TOP_LEFT, f"−{lost:,}")
        reasons = [*step.lost] or [step.reason]
        metrics, words = painter.fontMetrics(), (reasons[0] if len(reasons) == 1 else f"{len(reasons)} reasons").split()
        fits = max(
            [1, *(n for n in range(len(words) + 1) if metrics.horizontalAdvance(" ".join(words[:n])) < area.width())]
        )
        painter.setPen(theme.colour("muted"))
        for number, line in enumerate((words[:fits], words[fits:]), 1):
            shown = metrics.elidedText(" ".join(line), Qt.TextElideMode.ElideRight, int(area.width()))
            painter.drawText(area.translated(0, number * metrics.height()), _TOP_LEFT, shown)
