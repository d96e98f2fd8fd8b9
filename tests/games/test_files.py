"""What holds for every format."""

import errno
import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ce_envs.errors import GameError
from ce_envs.games import Game, as_game, load_game, parse_spec

HERE = Path(__file__).parent
SAVED, SAMPLES = sorted(HERE.glob("saved/version_1*")), sorted(HERE.glob("samples/*"))
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")
AWKWARD = [
    "",
    " ",
    "=1+1",
    "'",
    "'=",
    '"',
    "\\",
    "}",
    "1",
    "1,5",
    "a;1;",
    "payoff",
    "cost",
    "a\r\nb",
    "A",
    "a",
    "(1,2)",
    "a\n(1,2),",
    "\\u0020",
    "a\nce_envs names: {}",
]
TEXT = st.sampled_from(AWKWARD) | st.text(max_size=5)


@st.composite
def games(draw):
    shape = draw(st.lists(st.integers(1, 3), min_size=1, max_size=3))
    return Game(
        draw(arrays(float, (len(shape), *shape), elements=st.floats(allow_nan=False, allow_infinity=False))),
        name=draw(TEXT),
        players=[draw(TEXT) for _ in shape],
        actions=[draw(st.lists(TEXT, min_size=count, max_size=count, unique=True)) for count in shape],
    )


@pytest.mark.parametrize("file", ["g.nfg", "outcomes.nfg", "g.json", "g.csv", "g.npz", "g.npy", "g.gam"])
@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(game=games())
def test_saving_loses_nothing(tmp_path_factory, file, game):
    path = tmp_path_factory.getbasetemp() / file
    game.save(path, outcomes=path.stem == "outcomes")
    loaded = load_game(path)
    assert loaded.num_actions == game.num_actions and loaded.payoffs.tobytes() == game.payoffs.tobytes()
    assert loaded == (Game(game.payoffs) if path.suffix in (".npy", ".gam") else game)
    assert loaded.name == ("g" if path.suffix in (".csv", ".npy", ".gam") else game.name)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_files_saved_by_earlier_releases_open_whole(path):
    game = load_game(path)
    payoffs = np.array([[[0.1, -0.0, 1 / 3], [5e-324, 1e300, -2.5]], [[1, 2, 3], [4, 5, 6]]])
    assert game.num_actions == (2, 3) and game.payoffs.tobytes() == payoffs.tobytes()
    if path.suffix != ".npy":
        assert game.players == ("Zoë", "=Bob")
        assert game.actions == (("up", "down, fast"), ("-1", "0", 'say "1"'))
    assert game.name == (path.stem if path.suffix in (".csv", ".npy") else 'Zoë\'s "first" game')


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-8")])
def test_typed_samples_with_any_line_ends(tmp_path, path, newline, encoding):
    copy = tmp_path / path.name.upper()
    copy.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline=newline)
    game = load_game(copy)
    assert game.payoffs.tolist() == [[[0, 0], [-0.25, 1.5], [2.25, 4]], [[5.5, 5], [1000, 2], [-3, 0.125]]]
    assert game.players == ("Entrant", "Incumbent")


@pytest.mark.parametrize("name", ["entry.csv", "entry.json", "entry_outcomes.nfg"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_with_the_cure(tmp_path, name, encoding):
    (tmp_path / name).write_text((HERE / "samples" / name).read_text(encoding="utf-8"), encoding=encoding)
    with pytest.raises(GameError, match="save it as UTF-8"):
        load_game(tmp_path / name)


def test_paths_that_hold_no_game(tmp_path):
    (tmp_path / "game.xlsx").touch()
    for path, cause in [
        ("none.nfg", "No such file"),
        (tmp_path, "not a file"),
        (tmp_path / "game.xlsx", ".csv"),
    ]:
        with pytest.raises(GameError, match=cause):
            load_game(path)
    with pytest.raises(GameError, match="takes no options"):
        load_game(HERE / "samples/entry.json", seed=1)


def test_a_file_does_not_shadow_a_name_nor_a_name_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("chicken").touch()
    load_game("shapley").save("chicken.json")
    assert (load_game("chicken").name, load_game("chicken.json").name) == ("chicken", "shapley")


def test_options_in_a_string_and_colons_in_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("TABLE.CSV").write_text("3,0\n5,1")
    assert as_game("TABLE.CSV:payoffs=symmetric").payoffs[1].tolist() == [[3, 5], [0, 1]]
    assert load_game("TABLE.CSV:payoffs=symmetric", payoffs="common").payoffs[1].tolist() == [[3, 0], [5, 1]]
    with pytest.raises(GameError, match="expected key=value, got 'zero_sum'"):
        load_game("TABLE.CSV:zero_sum")
    for missing in r"C:\none\table.csv", r"C:\none\table.xlsx":
        with pytest.raises(GameError, match=f"^{re.escape(missing)}: cannot read"):
            load_game(f"{missing}:payoffs=zero_sum" if missing.endswith("csv") else missing)


@posix_only
@pytest.mark.parametrize("name", ["12:30.csv", "random:seed=1.csv", "a.csv:b=1.csv", "C:/a.csv:b=1/c.csv"])
def test_a_file_with_a_colon_in_its_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    (game := load_game("chicken")).save(name)
    assert load_game(name) == load_game(f"{name}:payoffs=symmetric") == game


@pytest.mark.parametrize(
    "name",
    [
        "missing/game.csv",
        "folder.csv",
        "file/game.csv",
        pytest.param("x" * 300 + ".csv", id="long name"),
        pytest.param("x" * 300 + "/game.csv", id="long folder"),
        pytest.param("null\0.csv", id="null byte"),
        pytest.param("loop.csv", marks=posix_only),
        pytest.param("pipe.csv", marks=posix_only),
    ],
)
def test_a_failed_save_names_the_path_and_changes_nothing(tmp_path, name):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    if os.name == "posix":
        (tmp_path / "loop.csv").symlink_to("loop.csv")
        os.mkfifo(tmp_path / "pipe.csv")
    before = {path: path.lstat().st_mode for path in tmp_path.rglob("*")}
    with pytest.raises(OSError) as failure:
        load_game("chicken").save(tmp_path / name)
    assert repr(str(tmp_path / name)) in str(failure.value) and ".tmp" not in str(failure.value)
    assert {path: path.lstat().st_mode for path in tmp_path.rglob("*")} == before


@posix_only
def test_a_write_that_runs_out_of_room_names_the_path_and_keeps_the_old_file(tmp_path):
    import resource

    load_game("chicken").save(path := tmp_path / "game.json")
    large, limits = load_game("random", actions=100), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*game\.json"):
            large.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path] and load_game(path) == load_game("chicken")


def test_a_failed_clean_up_does_not_hide_the_full_disk(tmp_path, monkeypatch):
    def failing(code):
        def fail(*args, **kwargs):
            raise OSError(code, os.strerror(code))

        return fail

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", failing(errno.ENOSPC))
        patch.setattr(Path, "unlink", failing(errno.EROFS))
        with pytest.raises(OSError, match=r"No space left.*game\.csv"):
            load_game("chicken").save(tmp_path / "game.csv")


def test_a_name_that_cannot_be_saved_is_in_the_message(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = load_game("chicken")
    for name, options in [("game.xlsx", {}), ("game.csv", {"outcomes": True})]:
        with pytest.raises(GameError, match=name):
            game.save(name, **options)
    game.save("~$game.csv")
    assert load_game("~$game.csv") == game


def test_an_interrupted_save_leaves_the_old_file(tmp_path, monkeypatch):
    def write_half(self, content):
        with self.open("wb") as file:
            file.write(content[: len(content) // 2])
        raise KeyboardInterrupt

    load_game("chicken").save(path := tmp_path / "game.nfg")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(KeyboardInterrupt):
        load_game("shapley").save(path)
    assert list(tmp_path.iterdir()) == [path] and load_game(path) == load_game("chicken")


@pytest.mark.filterwarnings("ignore:invalid escape", "ignore:Reading `.npy`")  # From NumPy's header parser.
@pytest.mark.parametrize("sample", SAMPLES + SAVED, ids=lambda path: path.name)
def test_damaged_files_raise_only_our_error(tmp_path, sample):
    """The short, seeded form of fuzz.py."""
    rng, path, refused = random.Random(0), tmp_path / sample.name, 0
    pieces = [*(bytes([byte]) for byte in b'{}[]",;:/\\\n\r\0\xff-.e0 '), b"", b"9" * 5000, b"null", b"1e999"]
    for _ in range(300):
        content = bytearray(sample.read_bytes())
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(content))
            content[start : start + rng.choice([0, 1, 1, 8])] = rng.choice(pieces)
        path.write_bytes(content)
        try:
            load_game(path)
        except GameError as error:
            refused += 1
            assert len(str(error).splitlines()) == 1
    assert refused > 100


@settings(derandomize=True, database=None)
@given(st.text("ab:=,x19.e- \n"))
def test_any_text_is_a_spec_or_our_error(text):
    try:
        assert parse_spec(text)[0] in text
    except GameError as error:
        assert len(str(error).splitlines()) == 1
