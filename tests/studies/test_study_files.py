"""Stored sweeps and tournaments."""

import csv
import json
from pathlib import Path

import pandas as pd
import pytest

import ce_envs

SWEEP, TOURNAMENT = (Path(__file__).with_name(f"{kind}-version-1.json") for kind in ("sweep", "tournament"))


def test_the_samples_of_version_1_open_whole(tmp_path):
    sweep, tournament = ce_envs.load_study(SWEEP), ce_envs.load_study(TOURNAMENT)
    assert [band.label for band in sweep.bands(seat=0)] == [
        f"omwu in =mine, noise={noise}" for noise in (0, 0.5)
    ]
    assert tournament.agents == ("tft", "defector") and tournament.returns.tolist() == [[3, 0.9], [1.4, 1]]
    for sample, rows in (SWEEP, sweep), (TOURNAMENT, tournament.rows):
        rows.save(tmp_path / "again.JSON")
        assert json.loads((tmp_path / "again.JSON").read_text()) == json.loads(sample.read_text())


def test_csv_has_every_digit_and_keeps_text_as_text(tmp_path):
    result = ce_envs.sweep({"-é,\n": "shapley_variant"}, {"=1+1": "switching", "$x^$": "uniform"}, 9, 2)
    result.save(path := tmp_path / "rows.csv")
    first = next(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))
    assert (first["game"], first["agent"]) == ("'-é,\\n", "'=1+1")
    read, own = pd.read_csv(path, float_precision="round_trip"), pd.DataFrame(result)
    pd.testing.assert_frame_equal(read.iloc[:, 3:], own.iloc[:, 3:], check_exact=True)
    ce_envs.plots.save(result.plot(), tmp_path / "names.svg")
    assert "-é,\\n" in str(result)


def test_a_folder_keeps_every_result_and_still_serves_the_benchmark(tmp_path):
    for rounds in 9, 9, 10:
        ce_envs.sweep("shapley_variant", "omwu", rounds, 1, out=tmp_path)
    with pytest.raises(ce_envs.InputError, match="holds 2 studies: name one of sweep-"):
        ce_envs.load_study(tmp_path)
    (tmp_path / "entry.jsonl").write_bytes(
        (SWEEP.parents[1] / "benchmark/results-format-2.jsonl").read_bytes()
    )
    assert ce_envs.load_results(tmp_path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda study: study.update(version=2), "upgrade"),
        (lambda study: study.update(format="ce_envs.game"), "not a sweep or a tournament"),
        (lambda study: study["rows"][1].update(returns="3"), "returns of row 1"),
        (lambda study: study["rows"][1].update(extra=[]), "extra of row 1"),
        (lambda study: study["rows"][1].pop("opponent"), "same columns"),
        (lambda study: study["curves"][0][1].pop(), "curves"),
        (lambda study: study["rows"].reverse(), "in their order"),
    ],
)
def test_a_spoiled_file_is_refused(tmp_path, spoil, message):
    spoil(study := json.loads(TOURNAMENT.read_text()))
    (path := tmp_path / "study.json").write_text(json.dumps(study))
    with pytest.raises(ce_envs.InputError, match=message):
        ce_envs.load_study(path)


def test_a_stored_tournament_is_rated_by_its_path_and_is_no_game_file(tmp_path, monkeypatch):
    expected = ce_envs.alpha_rank([[3, 0.9], [1.4, 1]], 2).tolist()
    monkeypatch.chdir(tmp_path)
    for folder in Path("kept"), Path("chicken"):
        folder.mkdir()
        ce_envs.load_study(TOURNAMENT).rows.save_in(folder)
    assert ce_envs.alpha_rank(TOURNAMENT, 2).tolist() == ce_envs.alpha_rank("kept", 2).tolist() == expected
    assert ce_envs.alpha_rank("chicken").names == ce_envs.load_game("chicken").actions[0]
    with pytest.raises(ce_envs.InputError, match="only a tournament can be rated"):
        ce_envs.rate(SWEEP)
    with pytest.raises(ce_envs.GameError, match="this is a study, which load_study opens"):
        ce_envs.load_game(TOURNAMENT)
