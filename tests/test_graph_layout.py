import pytest

from workbench.app.viewing import run_view
from workbench.ui.graph_layout import lay_out
from workbench.ui.line_map import line_map


def graph_of(birds, code):
    return lay_out(run_view(birds.workbench.store, birds.run(code).run).steps, 800, 400)


def test_flows_are_as_wide_as_their_counts(birds):
    graph = graph_of(birds, "show(search('bird').top(1))")
    into_top, into_show = graph.flows
    assert into_top.height == pytest.approx(4 * into_show.height)
    assert graph.nodes[1].lost_height == pytest.approx(3 * into_show.height)


def test_branches_get_lanes_and_plain_python_gets_a_node(birds):
    graph = graph_of(birds, "a, b = search('owl'), search('bird')\nshow(a + [s for s in b if 'wren' in s.url])")
    first, second, python, show = graph.nodes
    assert (first.x, python.step.name, python.y) == (second.x, "Python", second.y)
    assert first.y < second.y
    assert second.x < python.x < show.x
    assert {(flow.origin, flow.target) for flow in graph.flows} == {(0, 3), (1, 2), (2, 3)}


def test_a_loop_is_one_node_for_each_call_site(birds):
    graph = graph_of(birds, "hits = search('bird')\nfor n in (3, 2):\n    hits = hits.top(n).dedupe()\nshow(hits)")
    assert [node.step.operation for node in sorted(graph.nodes, key=lambda node: node.x)] == [
        "search", "top", "dedupe", "show",
    ]  # fmt: skip
    assert (2, 1) in {(flow.origin, flow.target) for flow in graph.flows}


def test_counts_follow_their_lines_through_edits():
    assert line_map("a\nb\nc\nd", "new\na\nb2\nc") == {1: 2, 2: 3, 3: 4}
