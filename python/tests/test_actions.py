"""Record first, then act."""

from __future__ import annotations

import inspect
from collections.abc import Generator
from typing import Any

import pytest

import peaklog
from support import Proxy, bodies, intact, kinds, token


def test_the_intent_is_stored_before_the_action_and_the_outcome_after(log: peaklog.Log) -> None:
    @log.tool
    def refund(order: str, cents: int = 1200) -> str:
        """Pays back."""
        assert kinds(peaklog.open(), run.id) == ["intent"]
        return f"refunded {order}"

    with log.run(principal="bot") as run:
        assert refund("A-17") == "refunded A-17"

    assert (refund.__name__, refund.__doc__) == ("refund", "Pays back.")
    assert str(inspect.signature(refund)) == "(order: 'str', cents: 'int' = 1200) -> 'str'"
    [outcome] = bodies(log, run.id, "outcome")
    assert (outcome["intent"], outcome["status"]) == (1, "ok")
    intact(log, run.receipt(1, disclose=True), input={"order": "A-17", "cents": 1200})
    intact(log, run.receipt(2, disclose=True), output="refunded A-17")
    assert log.show(run.id).state == "sealed"


@pytest.mark.parametrize(
    ("error", "status"), [(ValueError("no"), "error"), (KeyboardInterrupt(), "cancelled")]
)
def test_an_exception_is_the_outcome_and_abandons_the_run(
    folder: peaklog.Log, error: BaseException, status: str
) -> None:
    with pytest.raises(type(error)), folder.run() as run, run.act("pay", input=5) as action:
        raise error
    [outcome] = bodies(folder, run.id, "outcome")
    assert (outcome["status"], outcome["error"]) == (status, type(error).__name__)
    assert action.outcome is not None
    intact(folder, run.receipt(action.outcome, disclose=True), private={"exception": error})
    shown = folder.show(run.id)
    assert (shown.state, shown.reason) == ("abandoned", type(error).__name__)


def test_nothing_happens_if_the_intent_cannot_be_recorded(
    folder: peaklog.Log, node: str, dead_url: str
) -> None:
    done: list[object] = []
    with folder.run() as ended:
        pass
    cases = {
        "node_unreachable": peaklog.connect(dead_url, timeout=0.1).join("any"),
        "unauthorized": peaklog.connect(node, token="wrong").join("any"),
        "forbidden": peaklog.connect(node, token=token("reader", "read")).join("any"),
        "no_run": folder.join("none"),
        "run_closed": ended,
    }
    for code, run in cases.items():
        with pytest.raises(peaklog.NotRecorded) as raised, run.act("pay"):
            done.append(code)
        assert raised.value.code == code
        assert "--" not in str(raised.value)
    with pytest.raises(peaklog.NotRecorded):
        peaklog.connect(dead_url, timeout=0.1).tool(done.append)("tool")
    assert done == []


def test_a_lost_reply_is_retried_and_stores_nothing_twice(remote: peaklog.Log, proxy: Proxy) -> None:
    proxy.replies_to_lose = 2
    with remote.run() as run:
        for fields in ({}, {"id": "pay-1"}):
            proxy.replies_to_lose = 2
            with run.act("pay", input=1, approve=None, public=None, **fields):
                proxy.replies_to_lose = 2
        proxy.replies_to_lose = 2
    assert proxy.replies_to_lose == 0
    assert kinds(remote, run.id) == ["intent", "outcome"] * 2
    assert [summary.state for summary in remote.runs()] == ["sealed"]


def test_an_action_with_an_id_happens_once(log: peaklog.Log) -> None:
    with log.run() as run:
        with run.act("pay", id="pay-1"):
            pass
        with pytest.raises(peaklog.NotRecorded) as raised, run.act("pay", id="pay-1"):
            pytest.fail("it acted twice")
        assert run.record("step", id="s", input=1) == run.record("step", id="s", input=1)
    assert raised.value.code == "intent_repeated"
    assert kinds(log, run.id) == ["intent", "outcome", "step"]


def test_an_outcome_waits_for_the_log_to_come_back(
    impatient: peaklog.Log, proxy: Proxy, caplog: pytest.LogCaptureFixture
) -> None:
    @impatient.tool
    def pay() -> str:
        proxy.is_down = True
        return "paid"

    with impatient.run() as run:
        assert pay() == "paid"
        assert "not recorded yet" in caplog.text
        proxy.is_down = False
        assert impatient.show(run.id).intents_without_outcome == (1,)
    assert impatient.show(run.id).intents_without_outcome == ()


def test_a_refused_outcome_costs_no_result_and_raises_at_the_end_of_the_block(log: peaklog.Log) -> None:
    @log.tool
    def pay(run: str) -> str:
        log.join(run).seal()
        return "paid"

    results = []
    with pytest.raises(peaklog.NotRecorded) as raised, log.run() as run:
        results.append(pay(run.id))
    assert (results, raised.value.code) == (["paid"], "outcome_lost")
    log.close()


def test_closing_raises_for_a_refused_outcome_outside_any_block(log: peaklog.Log) -> None:
    run = log.run()
    with run.act("pay"):
        run.seal()
    with pytest.raises(peaklog.NotRecorded, match="outcome_lost"):
        log.close()


def test_a_joined_block_raises_while_an_outcome_waits(impatient: peaklog.Log, proxy: Proxy) -> None:
    run = impatient.run()
    with (
        pytest.raises(peaklog.NotRecorded, match="an action happened"),
        impatient.join(run.id) as joined,
        joined.act("pay"),
    ):
        proxy.is_down = True
    proxy.is_down = False
    run.seal()
    assert kinds(impatient, run.id) == ["intent", "outcome"]


def test_a_run_whose_end_is_not_recorded_raises(impatient: peaklog.Log, proxy: Proxy) -> None:
    with pytest.raises(peaklog.NotRecorded, match="the end of the run"), impatient.run():
        proxy.is_down = True


def test_an_approval_lies_between_the_intent_and_the_action(log: peaklog.Log) -> None:
    paid = []

    def ask(request: peaklog.ApprovalRequest) -> peaklog.Decision:
        assert log.show(request.run).intents_without_outcome == (request.intent,)
        return peaklog.Decision(request.input["cents"] < 1000, "manager")

    @log.tool(approve=ask)
    def pay(cents: int) -> None:
        paid.append(cents)

    with log.run() as run:
        pay(5)
        with pytest.raises(peaklog.Denied):
            pay(5000)
    assert paid == [5]
    assert kinds(log, run.id) == ["intent", "human_approval", "outcome", "intent", "gate_decision", "outcome"]
    [approval] = bodies(log, run.id, "human_approval")
    [refusal] = bodies(log, run.id, "gate_decision")
    assert (approval["intent"], approval["principal"]) == (1, "manager")
    assert (refusal["intent"], refusal["decision"]["effect"]) == (4, "deny")
    assert [body["status"] for body in bodies(log, run.id, "outcome")] == ["ok", "denied"]


async def approve_later(_: peaklog.ApprovalRequest) -> peaklog.Decision:
    return peaklog.Decision(True, "manager")


@pytest.mark.parametrize("approve", [lambda _: True, lambda _: peaklog.Decision("no", "m"), approve_later])  # type: ignore[arg-type]
def test_nothing_but_a_decision_approves(folder: peaklog.Log, approve: Any) -> None:
    with folder.run() as run, pytest.raises(peaklog.UsageError), run.act("pay", approve=approve):
        pytest.fail("it acted")
    assert bodies(folder, run.id, "outcome")[0]["started"] is False


def test_a_generator_is_one_action_over_all_its_items(folder: peaklog.Log) -> None:
    @folder.tool
    def talk(first: object) -> Generator[object, object, str]:
        heard = yield first
        try:
            yield heard
        except KeyError:
            yield "caught"
        return "done"

    assert inspect.isgeneratorfunction(talk)
    with folder.run() as run:
        talking = talk({"b": 1, "a": b"x"})
        assert kinds(folder, run.id) == []
        assert [next(talking), talking.send(2), talking.throw(KeyError())] == [
            {"b": 1, "a": b"x"},
            2,
            "caught",
        ]
        assert kinds(folder, run.id) == ["intent"]
        with pytest.raises(StopIteration, match="done"):
            next(talking)
        cut_short = talk(1)
        next(cut_short)
        cut_short.close()
    assert [body["status"] for body in bodies(folder, run.id, "outcome")] == ["ok", "cancelled"]
    intact(folder, run.receipt(2, disclose=True), output=[{"a": b"x", "b": 1}, 2, "caught"])
    intact(folder, run.receipt(4, disclose=True), output=[1])


def test_methods_are_recorded_without_their_object(folder: peaklog.Log) -> None:
    class Shop:
        @folder.tool
        def sell(self, item: str) -> str:
            return item

        @folder.tool(name="opening")
        @classmethod
        def open(cls, item: str) -> str:
            return cls.__name__

        @staticmethod
        @folder.tool
        def price(item: str) -> int:
            return 3

    with folder.run() as run:
        assert (Shop().sell("a"), Shop.open("a"), Shop().price("a")) == ("a", "Shop", 3)
    assert [body["tool"] for body in bodies(folder, run.id, "intent")] == ["sell", "opening", "price"]
    for seq in (1, 3, 5):
        intact(folder, run.receipt(seq, disclose=True), input={"item": "a"})


def test_a_tool_keeps_its_types(folder: peaklog.Log) -> None:
    @folder.tool
    def double(number: int) -> int:
        return 2 * number

    # mypy in strict mode fails on this comment if the wrapper ever takes anything.
    with pytest.raises(TypeError):
        double(1, 2)  # type: ignore[call-arg]
    assert list(folder.runs()) == []


def test_a_tool_outside_any_run_gets_a_run_of_its_own(folder: peaklog.Log) -> None:
    assert folder.tool(abs)(-1) == 1
    [own] = folder.runs()
    assert (own.state, kinds(folder, own.run)) == ("sealed", ["intent", "outcome"])


def test_a_nested_run_is_a_sub_agent_of_the_same_log_only(
    folder: peaklog.Log, peaklog_log: peaklog.Log
) -> None:
    with folder.run() as parent, peaklog_log.run() as elsewhere:
        with folder.run() as child:
            folder.tool(abs)(1)
        assert folder.current_run is parent
    assert folder.current_run is None
    assert folder.show(child.id).parent_run == parent.id
    assert peaklog_log.show(elsewhere.id).parent_run is None
    assert (kinds(folder, parent.id), kinds(folder, child.id)) == ([], ["intent", "outcome"])
