import itertools
import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from support import User


@pytest.fixture(scope="session")
def scratch():
    """A folder that any user can enter, as pytest's own are not."""
    os.umask(0o022)
    parent = Path(tempfile.gettempdir()).resolve()
    if not all(folder.stat().st_mode & stat.S_IXOTH for folder in (parent, *parent.parents)):
        parent = Path("/tmp")
    folder = Path(tempfile.mkdtemp(prefix="surefoot packages ", dir=parent))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def new_user(scratch):
    numbers = itertools.count()
    return lambda: User(scratch / f"user {next(numbers)}")


@pytest.fixture
def user(new_user):
    return new_user()
