import errno
import os

from leafwatch.base.model_paths import SHIPPED, find_model


def test_a_shipped_name_is_found_from_a_folder_that_is_closed_to_the_user(monkeypatch):
    stat = os.stat

    def refuse_relative(path, **options):
        if not os.fspath(path).startswith("/"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return stat(path, **options)

    with monkeypatch.context() as closed:
        closed.setattr(os, "stat", refuse_relative)
        assert find_model("olive") == SHIPPED / "olive.onnx"
