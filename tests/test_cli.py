"""The `ce-envs` command."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import pytest

import ce_envs
from ce_envs import cli


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["ce-envs", *shlex.split(line)])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        return exit.value.code or 0, *capsys.readouterr()

    return run


def test_version_and_help(run):
    assert run("--version") == (0, f"ce-envs {ce_envs.__version__}\n", "")
    assert "Usage: ce-envs" in run("")[1]


def test_listings(run):
    games, agents, zero_sum = (run(line)[1] for line in ("games", "agents", "games --tag zero_sum"))
    assert all(name in games for name in ce_envs.list_games())
    assert all(name in agents for name in ce_envs.list_agents())
    assert "matching_pennies" in zero_sum and "stag_hunt" not in zero_sum
    assert "7, 2" in run("games chicken")[1]


def test_play_prints_and_plots(run, tmp_path):
    code, out, _ = run("play shapley_variant sl_omwu --rounds 1000 --plot match.png")
    assert code == 0 and all(
        text in out for text in ("swap regret", "internal regret", "0.8208", "CE distance")
    )
    assert (tmp_path / "match.png").read_bytes().startswith(b"\x89PNG")
    assert (
        json.loads(run("play random:actions=2x3x4 exp3 --feedback bandit --rounds 9 --json")[1])["rounds"]
        == 9
    )


def test_play_on_a_large_game_gives_the_regrets_and_the_distance_only_if_asked(run, monkeypatch, capsys):
    printed_before = []
    monkeypatch.setattr(
        ce_envs.Report,
        "ce_distance",
        cached_property(lambda _: printed_before.extend(capsys.readouterr()) or 0.25),
    )
    ce_envs.Report.ce_distance.__set_name__(ce_envs.Report, "ce_distance")
    line = "play zero_sum:actions=150 omwu --rounds 20"
    code, out, _ = run(line)
    assert code == 0 and "swap regret" in out and "--distance" in out and not printed_before
    assert json.loads(run(f"{line} --json")[1])["ce_distance"] is None
    assert "CE distance 0.25" in run(f"{line} --distance")[1] and "swap regret" in printed_before[0]
    assert json.loads(run(f"{line} --distance --json")[1])["ce_distance"] == 0.25


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("play chicken omwu --rounds 9 --json --plot a.png", '"swap_regret"'),
        ("play chicken omwu --rounds 9 --plot a.png", "CE gap"),
        ("leaderboard --suite quick --save a.csv", "sl_omwu"),
    ],
)
def test_a_failed_write_loses_nothing_and_names_its_path(run, monkeypatch, line, kept):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", full_disk)
    code, out, error = run(line)
    assert code != 0 and kept in out and line.split()[-1] in error


def test_a_name_with_an_underscore_is_in_every_legend():
    game = ce_envs.Game(ce_envs.load_game("chicken").payoffs, players=["_x", "y"])
    report = ce_envs.play(game, "omwu", 9)
    for figure, label in (
        (ce_envs.plots.match(report), "_x, swap"),
        (ce_envs.plots.swap_regret({"_x": report}), "_x"),
    ):
        assert figure.axes[0].get_legend().get_texts()[0].get_text() == label


def test_ones_own_agent_resumes_when_asked_and_shows_its_traceback(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "agents_of_mine.py").write_text(
        "import ce_envs\n"
        "SUITE = ce_envs.Suite.from_games('s', ['chicken'], seeds=2, rounds=9)\n"
        "def good(seat): return ce_envs.AgentSpec('uniform')(seat)\n"
        "def bad(seat): return 1 / 0\n"
    )
    line = "evaluate --suite agents_of_mine:SUITE --workers 1 agents_of_mine:"
    assert "0 runs reused, 10 played" in run(f"{line}good")[1]
    assert "5 runs reused, 5 played" in run(f"{line}good --resume")[1]
    code, out, error = run(f"{line}bad")
    assert code != 0 and "ZeroDivisionError" in error and 'agents_of_mine.py", line 4, in bad' in out
    with pytest.raises(ZeroDivisionError):
        run(out.rpartition("ce-envs ")[2])


def test_options_a_name_a_draw_a_replay_and_a_fresh_check(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "tuned.py").write_text(
        "import ce_envs\n"
        "SUITE = ce_envs.Suite.from_games('s', ['random'], seeds=6, rounds=50)\n"
        "def agent(seat, lr=9): return ce_envs.AgentSpec('mwu', eta=lr)(seat)\n"
    )
    suite = "--suite tuned:SUITE"
    code, out, _ = run(f"evaluate tuned:agent:lr=0.3 mwu:eta=0.3 --name mine --name ours {suite} --draw 7")
    mine, ours = sorted(ce_envs.load_results("results"), key=lambda entry: entry.agent)
    assert code == 0 and "s v1 draw 7" in out and (mine.agent, mine.score) == ("mine", ours.score)

    stored = next(each for each in mine.records if each["kind"] == "learning" and each["seed"] == 3)
    line = f"replay tuned:agent:lr=0.3 {stored['scenario']} --seed 3 {suite} --draw 7"
    assert json.loads(run(f"{line} --json")[1])["swap_regret"][0] == stored["swap_regret"]
    assert "swap regret" in run(f"{line} --plot run.png")[1] and (tmp_path / "run.png").exists()

    (file,) = Path("results").glob("mine_*")
    assert "name it as the agent" in run(f"verify {file} {suite} --fresh")[2]
    monkeypatch.setattr("secrets.randbits", lambda bits: 8)
    code, out, _ = run(f"verify {file} {suite} --fresh --agent tuned:agent")
    assert code == 0 and "on the draw 8" in out and out.endswith("\nconsistent\n")
    code, out, error = run(f"verify {file} {suite} --fresh --agent constant:action=0")
    assert code != 0 and "lr" in error
    records = (each | {"swap_regret": 0.0} for each in mine.records)
    file.write_text("".join(json.dumps(each) + "\n" for each in records))
    code, out, error = run(f"verify {file} {suite} --fresh --agent tuned:agent")
    assert code != 0 and "NOT CONSISTENT" in out and "stored score of 0" in error


def test_solve_reads_a_file(run, tmp_path):
    ce_envs.load_game("moulin_vial").save(tmp_path / "game.nfg")
    assert [
        json.loads(run(f"solve game.nfg --json {flag}")[1])["welfare"] for flag in ("", "--coarse")
    ] == pytest.approx([6, 7])
    assert "welfare 10.5" in run("solve chicken --plot sets.svg")[1] and (tmp_path / "sets.svg").exists()


def test_evaluate_rank_and_verify(run, tmp_path):
    code, out, _ = run("evaluate omwu:eta=0.5 --out mine --html board.html --save board.tex")
    assert code == 0 and "omwu:eta=0.5 (yours)" in out and "sl_omwu" in out and "tree_swap" not in out
    chosen = "--show tree* --show omwu:* --table growth --panel returns --save b.tex --save b.svg"
    out = run(f"leaderboard mine --suite quick --track full {chosen}")[1]
    assert "Exponent" in out and "tree_swap" in out and "sl_omwu" not in out
    assert "tab:quick-v2-full-growth" in (tmp_path / "b.tex").read_text()
    assert "Regret against return" in (tmp_path / "b.svg").read_text()
    assert (tmp_path / "board.html").exists() and (tmp_path / "board.tex").exists()
    rows = json.loads(run("leaderboard mine --json")[1])
    assert [(row["agent"], row["suite"], row["track"]) for row in rows if not row["published"]] == [
        ("omwu:eta=0.5", "quick", "full")
    ]
    assert {row["suite"] for row in rows} == {"quick", "standard", "long", "text", "crowd"}
    assert "reproduced" in run("verify mine --runs 2")[1]


def test_sweep_prints_saves_draws_and_carries_on(run):
    line = (
        "sweep omwu 'exp3 VS switching' --game random:actions=5x6 --grid 'eta=0.1, 1' --rounds 20 --seeds 3"
    )
    line += " --option noise=0.5 --out kept"
    code, out, error = run(f"{line} --save rows.csv --plot bands.png --x eta")
    assert code == 0 and "exp3:eta=0.1 vs switching" in out and "0 matches reused, 12 to play" in error
    assert Path("rows.csv").read_text().count("\n") == 1 + 24 and Path("bands.png").exists()
    _, out, error = run(f"{line} --json")
    agents, grid = ["omwu", ["exp3", "switching"]], {"eta": [0.1, 1]}
    assert json.loads(out) == list(ce_envs.sweep("random:actions=5x6", agents, 20, 3, grid=grid, noise=0.5))
    assert "12 matches reused, 0 to play" in error and "only a tournament" in run("rate kept")[2]


def test_a_tournament_and_a_table_of_ones_own_are_rated(run):
    line = "tournament tit_for_tat constant:action=1 --game prisoners_dilemma --rounds 10 --seeds 1"
    code, out, _ = run(f"{line} --ratings --save whole.json --save-game meta.json")
    assert code == 0 and run("rate whole.json")[1] in out
    Path("mine.csv").write_text(
        ";tit_for_tat;constant:action=1\ntit_for_tat;3;0.9\nconstant:action=1;1.4;1\n"
    )
    rated = [
        json.loads(run(f"rate {file} --alpha 2 --json")[1])
        for file in ("whole.json", "meta.json", "mine.csv")
    ]
    masses = ce_envs.alpha_rank([[3, 0.9], [1.4, 1]], 2).tolist()
    assert rated[0] == rated[1] == rated[2] and [row["alpha_rank"] for row in rated[0]] == masses[::-1]
    run("tournament omwu uniform --game random:actions=5x6 --rounds 10 --seeds 1 --save whole.json")
    assert "player" in run("rate whole.json --by-seat --save ratings.csv")[1]
    assert Path("ratings.csv").read_text().startswith("player,agent,mean,alpha_rank")


def test_a_failed_match_is_an_error_after_the_results_are_saved(run):
    line = "sweep uniform --game chicken --seeds 1 --rounds 1000000000000 --time-limit 0.001 --save rows.csv"
    code, out, error = run(line)
    assert (
        code != 0
        and "failed" in out
        and "time limit" in error
        and "time limit" in Path("rows.csv").read_text()
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("play chiken omwu", "did you mean 'chicken'"),
        ("play chicken omvu", "did you mean 'omwu'"),
        ("play chicken omwu --rounds many", "--rounds"),
        ("play chicken omwu --plot nowhere/a.png", "no folder"),
        ("play chicken omwu --plot a.doc", "image type"),
        ("play missing.nfg omwu", "missing.nfg"),
        ("solve chicken --objective fun", "objective"),
        ("solve jordan_matching_pennies --plot a.png", "2 players"),
        ("evaluate omwu --track bandit", "exp3"),
        ("evaluate exp3:eta=-1 --suite tune", "eta"),
        ("evaluate omwu mwu --name one", "one name for each"),
        ("evaluate omwu --draw -1", "draw"),
        ("replay omwu shapley_cycle_4x4/omvu", "did you mean 'shapley_cycle_4x4/omwu'"),
        ("replay omwu shapley_cycle_4x4/omwu --seed 9", "only 0, 1, 2"),
        ("leaderboard nowhere", "no results"),
        ("sweep omwu", "--game"),
        ("sweep omwu --game chicken --grid eta", "--grid eta=0.1,0.3"),
        ("sweep omwu --game chicken --grid eta=1,noise=2", "each option once"),
        ("sweep omwu --game chicken --option rounds=3", "unknown option 'rounds'"),
        ("sweep omwu --game chicken --save rows.xlsx", "file type"),
        ("sweep omwu --game chicken --plot a.png --measure ce_gap", "no curve"),
        ("tournament omwu --game chicken --save-game a.doc", "file type"),
        ("tournament omwu --game chicken --save-game a.tsv", "file type"),
        ("rate missing.csv", "missing.csv"),
        ("rate chicken --by-seat", "needs a tournament"),
    ],
)
def test_a_mistake_is_one_line(run, line, message):
    code, _, error = run(line)
    assert code != 0 and error.count("\n") == 1 and message in error


def test_a_terminal_gets_a_progress_bar_and_word_of_compiling(tmp_path):
    termios, pty = pytest.importorskip("termios"), pytest.importorskip("pty")  # Windows has neither.
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    command = [sys.executable, "-c", "from ce_envs.cli import main; main()", "play", "chicken", "uniform"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env=environment), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert shown.count(b"compiling") == 1 and b"/5000 [" in shown
