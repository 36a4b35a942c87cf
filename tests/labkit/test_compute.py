import pytest

from labkit import compute


@pytest.mark.parametrize(("quiet_seconds", "shown"), [(-1, True), (1e9, False)])
def test_only_long_work_shows_a_bar(quiet_seconds, shown, monkeypatch, capsys):
    monkeypatch.setattr(compute, "QUIET_SECONDS", quiet_seconds)
    assert list(compute.tracked(range(3), "Counting")) == [0, 1, 2]
    assert ("Counting" in "".join(capsys.readouterr())) == shown


def test_the_memory_limit_says_what_to_do_and_can_be_raised(monkeypatch):
    monkeypatch.delenv("LABKIT_MEMORY_GB", raising=False)
    with pytest.raises(ValueError, match="about 5.0 GB .* limit is 4 GB. Take a sample."):
        compute.require_memory(5e9, "This tree", "Take a sample.")
    monkeypatch.setenv("LABKIT_MEMORY_GB", "6")
    compute.require_memory(5e9, "This tree", "Take a sample.")
