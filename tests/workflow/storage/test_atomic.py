import errno
import os
import stat

import pytest

from bayests.workflow.storage.atomic import replacing


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "full")])
def test_a_failure_leaves_the_older_file_and_nothing_else(tmp_path, fault):
    (path := tmp_path / "out.csv").write_text("old")

    def write():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise fault

    with pytest.raises(type(fault)):
        write()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_links_are_followed_and_permissions_kept(tmp_path):
    (target := tmp_path / "real").write_text("old")
    target.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(target)
    with replacing(link) as temporary:
        assert temporary.suffix == ".csv"
        temporary.write_text("new")
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o640)


def test_a_new_file_gets_the_usual_permissions(tmp_path):
    (tmp_path / "usual").write_text("")
    with replacing(tmp_path / "new") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with replacing(pipe) as temporary:
            temporary.write_text("new")
        assert reader.read() == "new"
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", ["absent/out.csv", "."])
def test_errors_name_the_users_path(tmp_path, name):
    with pytest.raises((FileNotFoundError, IsADirectoryError)) as error, replacing(tmp_path / name):
        pass
    assert error.value.filename == str(tmp_path / name)
