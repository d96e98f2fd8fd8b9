"""Tables of results, as people save them."""

import numpy as np
import pytest

import ce_envs
from ce_envs import InputError

NAMES = ("Ann", "Bo", "Cy")
WINS = np.array([[0.5, 0.4, 0.8], [0.6, 0.5, 0.3], [0.2, 0.7, 0.5]])
LONG = "agent,opponent,score\n" + "".join(
    f"{NAMES[i]},{NAMES[j]},{WINS[i, j]}\n" for i, j in np.ndindex(3, 3)
)


def check(table):
    masses = ce_envs.alpha_rank(table, 0.5)
    assert masses.names == NAMES
    np.testing.assert_allclose(masses, ce_envs.alpha_rank(WINS, 0.5))
    np.testing.assert_allclose(ce_envs.nash_averaging(table).equilibrium, [1 / 3, 1 / 2, 1 / 6])


@pytest.mark.parametrize(
    "text",
    [
        ",Ann,Bo,Cy\nAnn,0.5,0.4,0.8\nBo,0.6,0.5,0.3\nCy,0.2,0.7,0.5\n",
        "\ufeffWin rates\r\n\r\nbot;Ann;Bo;Cy\r\nAnn;0,5;0,4;0,8\r\nBo;0,6;0,5;0,3\r\nCy;0,2;0,7;0,5\r\n",
        ",CY,ann,Bo\nAnn,0.8,0.5,0.4\nBo,0.3,0.6,0.5\nCy,0.5,0.2,0.7\n",
        "Ann,Bo,Cy\n0.5,0.4,0.8\n0.6,0.5,0.3\n0.2,0.7,0.5\n",
        ",Ann,Bo,Cy\nAnn,,0.4,0.8\nBo,0.6,,0.3\nCy,0.2,0.7,\n",
        "League\n\nvs\tAnn\tBo\tCy\nAnn\t-\t0,4\t0,8\nBo\t0,6\tx\t0,3\nCy\t0,2\t0,7\tNaN\n",
        ",Cy,Ann,Bo\nAnn,0.8,NA,0.4\nBo,0.3,0.6,NA\nCy,NA,0.2,0.7\n",
        LONG,
    ],
)
def test_a_saved_table_rates_as_the_clean_one(text, tmp_path):
    (path := tmp_path / "wins.csv").write_bytes(text.encode())
    check(path)
    check(f"{path}:decimal={'point' if '0.4' in text else 'comma'}")


def test_a_frame_and_a_saved_game(tmp_path):
    import pandas as pd

    check(pd.DataFrame(WINS, NAMES, NAMES)[["Bo", "Cy", "Ann"]])
    for name in "game.csv", "game.json":
        ce_envs.games.symmetric_game(WINS, actions=NAMES).save(tmp_path / name)
        check(tmp_path / name)


def test_a_column_beside_the_results_is_not_taken_for_the_opponents(tmp_path):
    (path := tmp_path / "wins.csv").write_text(LONG.replace("\n", ",0.01\n").replace("0.01", "deviation", 1))
    with pytest.raises(InputError, match="if 'score' and 'deviation' are the two players' payoffs"):
        ce_envs.alpha_rank(path)
    check(f"{path}:action_columns=agent+opponent,payoff_columns=score")
    assert len(ce_envs.alpha_rank(f"{path}:layout=profiles")) == 9


def test_numbered_agents_without_a_diagonal(tmp_path):
    (path := tmp_path / "wins.csv").write_text(",10,20,30\n10,,0.4,0.8\n20,0.6,,0.3\n30,0.2,0.7,\n")
    equilibrium = ce_envs.nash_averaging(path).equilibrium
    assert equilibrium.to_dict() == pytest.approx({"10": 1 / 3, "20": 1 / 2, "30": 1 / 6})


def test_agents_on_tasks(tmp_path):
    (path := tmp_path / "scores.csv").write_text("agent,Pong,Chess\nAnn,21,1000\nBo,1,2000\nCy,6,1500\n")
    weights, ratings = ce_envs.nash_averaging(path, tasks=True)
    assert weights.to_dict() == pytest.approx({"Pong": 0.5, "Chess": 0.5})
    assert ratings.to_dict() == pytest.approx({"Ann": 0.5, "Bo": 0.5, "Cy": 0.375})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",Ann,Bob,Cy\nAnn,0,4,8\nBo,6,0,3\nCy,2,7,0\n", "no single column matches the row 'Bo'"),
        (",Ann,Bo,Cy\n\nAnn,,4,8\nBo,,,3\nCy,2,7,\n", "line 4, column 2"),
        (",Ann,Bo,Cy\nAnn,0,4,8\nBo,6,0,3\n", "this one is 2x3"),
        ("", "empty"),
    ],
)
def test_a_faulty_table_is_refused(text, message, tmp_path):
    (path := tmp_path / "wins.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        ce_envs.alpha_rank(path)
