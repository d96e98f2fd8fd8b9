"""What a model is told, what happens when it is not understood, and what is kept."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ce_envs
from ce_envs import TextAgent

GAME = ce_envs.Game(
    [[[3, 0], [5, 1]], [[3, 5], [0, 1]]], name="dilemma", actions=[["share", "grab"], ["trust", "doubt"]]
)


class Model:
    """Gives its replies in turn, and keeps to the last."""

    def __init__(self, *replies):
        self.replies, self.prompts = replies, []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        reply = self.replies[min(len(self.prompts), len(self.replies)) - 1]
        if isinstance(reply, BaseException):
            raise reply
        return reply


def play(ask, rounds=2, feedback="full", seed=0, game=GAME, signal=None, **options):
    agents = [TextAgent(ask, **options), "constant:action=1"]
    return ce_envs.play(game, agents, rounds, [feedback, "full"], seed, signal=signal)


@pytest.mark.parametrize(
    ("feedback", "more"),
    [
        ("bandit", ""),
        ("actions", " Player 2 played doubt."),
        ("full", " Player 2 played doubt. Expected payoffs were: share = 0, grab = 1."),
    ],
)
def test_a_prompt_holds_what_the_feedback_level_allows(feedback, more):
    report = play(model := Model("I choose grab.", [0.25, 0.75]), feedback=feedback)
    assert f"\n\nRound 1: you played grab and got 1.{more}\n\n" in model.prompts[1]
    assert ("doubt" in model.prompts[1]) == (feedback != "bandit")
    assert "share, grab" in model.prompts[0] and model.prompts[0].action_names == ("share", "grab")
    assert report.joint.tolist() == [[0, 0.125], [0, 0.875]]


def test_a_bandit_prompt_in_a_suite_reveals_neither_the_others_actions_nor_the_game():
    """Two games, names and opponents give the same rewards, and then the very same prompts."""

    def prompts(game, opponent, track):
        suite = ce_envs.Suite("s", [ce_envs.Scenario("s", game, "oblivious", opponent)], seeds=1, rounds=4)
        ce_envs.replay(TextAgent(model := Model("A0", "A1", "A0")), suite, "s", 0, track)
        return model.prompts

    other = ce_envs.Game(
        [[[9, 0, 50], [9, 10, 4]], np.eye(2, 3)], name="trade", actions=[["buy", "sell"], list("xyz")]
    )
    mirrored = ce_envs.Game(GAME.payoffs[..., ::-1])
    settings = (GAME, "constant:action=1"), (other, "constant:action=1"), (mirrored, "constant:action=0")
    first, *rest = (prompts(*setting, "bandit") for setting in settings)
    assert rest == [first, first] and "got 0.2" in first[-1]
    assert not re.search("dilemma|share|grab|trust|doubt", "".join(first))
    assert prompts(*settings[0], "actions") != prompts(*settings[2], "actions")


def test_the_text_suite_takes_3600_calls_and_its_bandit_prompts_show_only_coins():
    suite = ce_envs.get_suite("text")
    assert sum(len(scenario.agent_seats) for scenario, _ in suite.runs) * suite.rounds == 3600
    model = Model("A1")
    ce_envs.replay(
        TextAgent(model, history=None), replace(suite, rounds=9), "prisoners_dilemma/tit_for_tat", 0, "bandit"
    )
    assert re.fullmatch(r"(Round \d: you played A1 and got [01]\.\n?){8}", model.prompts[-1].split("\n\n")[1])
    assert not re.search("(?i)prisoner|cooperate|defect|tit", model.prompts[-1])


def test_the_template_and_the_history_are_the_users():
    play(model := Model("grab"), 4, "bandit", history=1, template='{history} {round}/{rounds} {"a": 1}')
    assert model.prompts[-1] == 'Round 3: you played grab and got 1. 4/4 {"a": 1}'
    play(model := Model("grab"), 3, template=lambda now: f"{[past.feedback.reward for past in now.history]}")
    assert model.prompts == ["[]", "[1.0]", "[1.0, 1.0]"]


def test_a_prompt_shows_recommendations_small_differences_and_names_as_text():
    game = ce_envs.Game(GAME.payoffs / 8 + 1e6, actions=[["a\nb", "{round}"], ["c", "d"]])
    play(model := Model("{round}"), game=game, signal=[[1, 0], [0, 0]])
    assert "you played {round} and got 1000000.125." in model.prompts[1]
    assert r"You are advised to play a\nb." in model.prompts[1]


def test_it_asks_again_with_the_reason_and_then_fails_clearly():
    assert play(model := Model("[0.9, 0.9]", None, "share"), 1).joint[0, 1] == 1
    assert model.prompts[1].startswith(model.prompts[0]) and "sum to 1" in model.prompts[1]
    with pytest.raises(ce_envs.InputError, match=r"round 2, after 2 attempts.*'share or grab'"):
        play(model := Model("share", "share or grab"), attempts=2)
    assert len(model.prompts) == 3


def test_an_interrupted_match_pays_for_no_call_twice(tmp_path):
    keeping = {"model": "org/m", "transcripts": tmp_path, "history": 0, "template": "Choose."}
    with pytest.raises(KeyboardInterrupt):
        play(Model("hmm", "share", "grab", KeyboardInterrupt()), 4, **keeping)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes() + b'{"format": 1, "mod')
    for calls in 2, 0:
        report = play(model := Model("grab"), 4, **keeping)
        assert len(model.prompts) == calls and report.joint[:, 1].tolist() == [0.25, 0.75]
    for change in {"model": "org_m"}, {"seed": 1}, {"template": "Pick."}:
        play(model := Model("grab"), 4, **keeping | change)
        assert len(model.prompts) == 4


def test_a_match_that_failed_on_its_replies_gets_another_chance(tmp_path):
    with pytest.raises(ce_envs.InputError):
        play(Model("hmm"), model="m", transcripts=tmp_path)
    assert play(Model("grab"), model="m", transcripts=tmp_path).rounds == 2


def test_the_stored_sample_opens_and_a_later_format_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("saved"), tmp_path / "kept")
    options = {"model": "version 1", "transcripts": folder, "template": "Round {round}: {actions}?"}
    assert play(Model(AssertionError()), **options).joint[:, 1].tolist() == [0.625, 0.375]
    next(folder.iterdir()).write_text(json.dumps({"format": 2}))
    with pytest.raises(ce_envs.InputError, match="line 1"):
        play(Model("grab"), **options)


def test_a_live_agent_carries_on_but_not_under_other_names():
    first = play(model := Model("grab"))
    ce_envs.play(GAME, first.agents, 1)
    assert "This is round 3." in model.prompts[-1]
    with pytest.raises(ce_envs.InputError, match="action_names"):
        ce_envs.play(ce_envs.Game(GAME.payoffs), [first.agents[0], "uniform"], 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TextAgent("gpt"), "function"),
        (lambda: TextAgent(str, transcripts="kept"), "model must be a name"),
        (lambda: TextAgent(str, template="{histroy}"), "did you mean 'history'"),
        (lambda: TextAgent(str, attempts=0), "attempts"),
        (lambda: play(Model({"text": "grab"})), "not a dict"),
    ],
)
def test_bad_settings_are_refused(call, message):
    with pytest.raises(ce_envs.InputError, match=message):
        call()
