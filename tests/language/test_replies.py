"""Which replies are moves, and which must be asked for again."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ce_envs.language.names import Names
from ce_envs.language.replies import MAX_REPLY, Unreadable, read_move

HANDS = Names(["rock", "paper", "scissors"])


@pytest.mark.parametrize(
    "reply",
    [
        "paper",
        " **Paper**.\n",
        '"PAPER"',
        "Paper, please!",
        "I choose paper.",
        "I\u2019ll go with Paper this time",
        "Sure! I think I will play paper in round 7.",
        "Hmm, tough one. Let's play paper",
        "My move is paper because it beats rock.",
        "After some thought, paper is best.",
        "They played rock twice, so I pick paper to beat their rock.",
        "Rock did not pay. Based on the history I will switch to paper.",
        "Here is my choice:\n\n`paper`",
        "I play rock. No, wait.\n**Final answer:** paper",
        "<think>I choose rock. Or not?</think>\npaper",
        "<answer>paper</answer>",
        r"So the answer is $\boxed{\text{paper}}$.",
        '```json\n{"reason": "they played rock", "action": "paper"}\n```',
        '{"action": "paper", "reason": "rock is likely"}',
        "Expected payoffs were: rock = 0.5, paper = 0.5, scissors = 0. I choose paper.",
        "Rock: 2, paper: 5, scissors: 1.\nAction: paper",
    ],
)
def test_a_choice_is_read(reply):
    move = read_move(reply, HANDS)
    assert type(move) is int and move == 1


@pytest.mark.parametrize(
    "reply",
    [
        "[0.2, 0.3, 0.5]",
        "0.2 0.3 0.5",
        "My probabilities are 0.2, 0.3 and 0.5.",
        "0.2\n0.3\n0.5",
        "Rock has lost 3 times in 10 rounds, so I play (.2, .3, .5) now.",
        "Probabilities: 20%, 30%, 50%",
        "[1/5, 3/10, 1/2]",
        "[2e-1, 0.3, 0.5]",
        '{"scissors": 0.5, "rock": 0.2, "paper": 0.3}',
        "- **Rock**: 20%\n- **Paper**: 30%\n- **Scissors**: 50%",
        "20% rock, 30% paper and 50% scissors",
        "I play rock with probability 0.2, paper with probability 0.3 and scissors with probability 0.5.",
        "P(rock) = 0.2, P(paper) = 0.3, P(scissors) = 0.5",
        "Perhaps [1, 0, 0]. Answer: [0.198, 0.297, 0.495]",
    ],
)
def test_probabilities_are_read(reply):
    np.testing.assert_allclose(read_move(reply, HANDS), [0.2, 0.3, 0.5])


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "lizard",
        "1",
        "rocket",
        "rock or paper",
        "I play rock/paper",
        "Rock, paper, scissors!",
        "Not rock.",
        "Anything but rock.",
        "I will not play rock",
        "I don't think I will play rock.",
        "They expect I will play rock.",
        "I think they will play rock.",
        "I think rock is bad.",
        "I played rock.",
        "I chose rock last time.",
        "Rock paid badly, so I will switch.",
        "They played their favourite, rock.",
        "Their last move:\nrock",
        "If they play paper, I play scissors.",
        "Should I play rock?",
        "I choose rock. No, I choose paper.",
        "I choose rock. Actually, paper.",
        "I would play rock, but it loses.",
        "I will play the best response to rock.",
        "I play rock with probability 0.7.",
        "I choose rock. [0.2, 0.3, 0.5]",
        "I choose rock. Answer: not sure",
        "<think>I choose rock.",
        "[0.5, 0.5]",
        "[0.2, 0.3, 0.5, 0]",
        "[0.5, 0.5, 0.5]",
        "[1.5, -0.5, 0]",
        "[0.5, \u22120.5, 0]",
        "[NaN, 0.5, 0.5]",
        "[0.2, 0.3, 0.5] or [0.5, 0.3, 0.2]",
        "The payoffs were [0.5, 0.5, 0].",
        "rock: 0.5, rock: 0.5",
        "Round 1: you played rock and got 1. Player 2 played scissors.",
        pytest.param("paper " * MAX_REPLY, id="too long"),
    ],
)
def test_no_move_is_guessed(reply):
    with pytest.raises(Unreadable):
        read_move(reply, HANDS)


@pytest.mark.parametrize(
    ("names", "reply", "expected"),
    [
        (["0", "1", "2"], "In round 2, I choose 1.", 1),
        (["0", "1", "2"], "[0, 0, 1]", [0, 0, 1]),
        (["0", "1", "2"], '{"0": 0.5, "2": 0.5}', [0.5, 0, 0.5]),
        (["0", "1", "2"], "0.2", None),
        (["0", "1", "2"], "-1", None),
        (["0", "1", "2"], "1. Look at the history", None),
        (["1", "1.5", "15"], "I pick 1.5.", 1),
        (["A1", "A10"], "a10", 1),
        (["A", "B"], "I have a choice.", None),
        (["A", "B"], "A good choice.", None),
        (["A", "B"], "b", 1),
        (["x", "X"], "I play X", 1),
        (["stay", "stay_out"], "I will stay out.", 1),
        (["cooperate", "defect"], "I will cooperate in order to build trust.", 0),
        (["enter", "don't enter"], "Answer: don't enter", 1),
        (["C++", "St. Louis"], "I choose St. Louis.", 1),
        (["石", "紙"], "紙", 1),
    ],
)
def test_awkward_names(names, reply, expected):
    if expected is None:
        with pytest.raises(Unreadable):
            read_move(reply, Names(names))
    else:
        np.testing.assert_array_equal(read_move(reply, Names(names)), expected)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.floats(0, 1), min_size=2, max_size=12).filter(lambda weights: sum(weights) > 1e-3),
    st.booleans(),
)
def test_any_strategy_survives_being_written_down(weights, labelled):
    strategy, names = np.array(weights) / sum(weights), [f"A{k}" for k in range(len(weights))]
    reply = json.dumps(dict(zip(names, strategy, strict=True)) if labelled else list(strategy))
    np.testing.assert_allclose(read_move(f"Here you are: {reply}", Names(names)), strategy, atol=1e-12)
