"""The executor, in a real `CodeAgent` with a scripted model."""

import pytest
from smolagents import ChatMessage, CodeAgent, Model, tool

from gradebox.adapters.smolagents import GradeboxExecutor


class ScriptedModel(Model):
    def __init__(self, cells):
        super().__init__()
        self.cells = iter(cells)

    def generate(self, messages, **options):
        return ChatMessage(role="assistant", content=f"<code>\n{next(self.cells)}\n</code>")


@tool
def get_price(item: str) -> float:
    """Returns the price of an item.

    Args:
        item: The name of the item.
    """
    return {"tea": 2.5}[item]


def create_agent(*cells):
    executor = GradeboxExecutor(time_limit="200ms")
    return CodeAgent([get_price], ScriptedModel(cells), executor=executor, verbosity_level=0)


def test_an_agent_keeps_variables_calls_tools_and_recovers_from_failures(tmp_path):
    host_file = tmp_path / "secret"
    host_file.write_text("")
    agent = create_agent(
        "total = get_price(item='tea') * count\nprint('total', total)\ntotal * 2",
        "print('before')\nget_price('gold')",
        "total = 0\nwhile True: pass",
        f"open({str(host_file)!r})",
        "try:\n    final_answer({'total': total})\nexcept Exception:\n    pass\nfinal_answer(0)",
    )
    with agent:
        assert agent.run("Price the order.", additional_args={"count": 4}) == {"total": 10.0}
    first, raised, timed_out, contained, _ = agent.memory.steps[1:]
    assert "total 10.0" in first.observations and first.observations.endswith("20.0")
    assert "before" in raised.observations and "KeyError" in str(raised.error)
    assert "undone: exceeded the time limit" in str(timed_out.error)
    assert "FileNotFoundError" in str(contained.error)


def test_a_variable_that_is_not_plain_data_is_named():
    with pytest.raises(TypeError, match="the variable client: .* type object is not plain data"):
        create_agent().run("", additional_args={"client": object()})
