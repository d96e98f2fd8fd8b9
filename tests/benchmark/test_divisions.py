"""An agent that trained beforehand is in the pretrained division, however it is entered."""

from functools import partial
from pathlib import Path

import pytest

import ce_envs
from ce_envs import AgentSpec, InputError, Population, Suite
from ce_envs.agents.pretraining import Pretraining, pretraining_of
from ce_envs.agents.registry import REGISTRY, Entry
from ce_envs.benchmark.audit import audit, objection
from ce_envs.benchmark.entrant import Entrant

SUITE = Suite.from_games("small", ["random:actions=3"], seeds=1, rounds=40)
TUNED = Pretraining("tune", 2_000_000)
evaluate = partial(ce_envs.evaluate, suite=SUITE, name="mine", workers=1)


class Blank:
    def __init__(self, seat, helper=None):
        pass

    def act(self, observation):
        return 0

    def observe(self, feedback):
        pass


class Trained(Blank):
    pretraining = TUNED


def declaring(declared):
    return type(
        "Declaring", (Blank,), {"pretraining": staticmethod(declared) if callable(declared) else declared}
    )


@pytest.mark.parametrize(
    "agent",
    [
        Trained,
        "trained",
        partial(Trained, helper=1),
        AgentSpec(Trained),
        AgentSpec(Blank, helper=[Trained]),
        "per_signal:agent=trained",
        Population(["omwu", Trained]),
        declaring({"bandit": TUNED}.get),
    ],
)
def test_a_declaration_is_found_through_wrappers(agent, monkeypatch):
    monkeypatch.setitem(REGISTRY, "trained", Entry(Trained, "", "bandit"))
    monkeypatch.setitem(REGISTRY, "per_signal", REGISTRY["per_signal"]._replace(stated_needs="bandit"))
    assert Entrant.of(agent, "bandit").pretraining == TUNED


def test_any_other_agent_is_online_and_a_malformed_declaration_is_refused():
    for agent in (
        Blank,
        "per_signal",
        Population(["omwu"]),
        declaring({"bandit": TUNED}.get),
        declaring(False),
    ):
        assert Entrant.of(agent, "full").pretraining is None
    with pytest.raises(InputError, match=r"Pretraining\(suite, rounds\)"):
        Entrant.of(declaring(("tune", 5)), "full")
    with pytest.raises(InputError, match="rounds of training"):
        Pretraining("tune", -1)


def test_declaring_later_moves_the_stored_entry_and_verify_minds_the_division(tmp_path):
    online = evaluate(Blank, out=tmp_path)
    assert (online.division, online.summary()["trained_on"]) == ("online", None)
    trained = evaluate(Trained, out=tmp_path)
    (stored,) = ce_envs.load_results(tmp_path)
    assert (stored.division, stored.pretraining, stored.score) == ("pretrained", TUNED, online.score)
    assert audit(stored, Trained, SUITE, workers=1) == []
    for found in audit(online, Trained, SUITE, workers=1)[0], objection(online, trained):
        assert "stored as online, but was pretrained on tune for 2,000,000 rounds" in found


def test_a_trained_agent_behind_a_lambda_is_noticed_and_stays_so_when_resumed(tmp_path):
    for resume in False, True:
        entry = evaluate(lambda seat: Trained(seat), out=tmp_path, resume=resume)
        assert {(run["division"], run["trained_rounds"]) for run in entry.records} == {
            ("pretrained", 2_000_000)
        }


def test_a_trained_agent_that_another_holds_is_noticed():
    holder, looped = ce_envs.Deviate(ce_envs.freeze(Trained(None)), 0), Blank(None)
    looped.itself, looped.settings = looped, type("Settings", (dict,), {"__getattr__": dict.__getitem__})()
    assert (pretraining_of(holder), pretraining_of(looped)) == (TUNED, None)


def test_a_trained_opponent_leaves_the_agent_online():
    suite = Suite("s", [ce_envs.Scenario("a", "random:actions=3", "oblivious", Trained)], seeds=1, rounds=40)
    assert evaluate(Blank, suite=suite).division == "online"


def test_stored_divisions_open_and_stand_on_one_table(tmp_path):
    sample = Path(__file__).with_name("results-format-2.jsonl")
    pretrained = sample.with_name("results-format-2-pretrained.jsonl")
    assert ce_envs.load_results(pretrained)[0].pretraining == TUNED
    board = ce_envs.leaderboard(sample, pretrained, published=False)
    assert [(row["agent"], row["division"]) for row in board.rows] == [
        ("exp3", "online"),
        ("mine", "pretrained"),
    ]
    for shown in (
        board.to_text(brief=True),
        board.to_csv(),
        board.to_markdown(),
        board.to_latex(),
        board.to_html(),
    ):
        assert "pretrained" in shown and "online" in shown
    assert {row["division"] for row in ce_envs.leaderboard(suite="quick", track="actions").rows} == {"online"}

    (tmp_path / "mine.jsonl").write_text(pretrained.read_text().replace('"tune"', "null"))
    with pytest.raises(InputError, match="trained_on"):
        ce_envs.load_results(tmp_path)
