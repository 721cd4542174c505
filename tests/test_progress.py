import pytest

from bayests.progress import progress


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize("shown", [True, False])
def test_the_bar_counts_sizes_and_shows_only_on_a_terminal(monkeypatch, capsys, terminal, shown):
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    monkeypatch.setenv("TERM", "xterm")
    assert list(progress(iter(["ab", "cde"]), 5, "Scoring [b]", shown, len)) == ["ab", "cde"]
    out, err = capsys.readouterr()
    assert not out
    if terminal and shown:
        assert "Scoring [b]" in err
        assert "5/5" in err
    else:
        assert not err
