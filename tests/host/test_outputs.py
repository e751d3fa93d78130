import errno
import os

import pytest

from eggprobe.errors import EggprobeError
from eggprobe.outputs import check_output, whole_file


def test_a_full_disk_is_named_and_the_old_file_stays(tmp_path):
    file = tmp_path / "model.json"
    file.write_text("old")
    with pytest.raises(EggprobeError, match=r"model\.json could not be written: No space"), whole_file(file) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert {each: each.read_text() for each in tmp_path.iterdir()} == {file: "old"}


def test_another_file_s_error_is_not_blamed_on_the_output(tmp_path):
    with pytest.raises(FileNotFoundError), whole_file(tmp_path / "out.csv"):
        (tmp_path / "absent.csv").read_text()


def test_a_read_only_folder_is_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path.resolve())  # root may write anywhere
    with pytest.raises(EggprobeError, match="read-only"):
        check_output(tmp_path / "new" / "model.json")
    assert not any(tmp_path.iterdir())
