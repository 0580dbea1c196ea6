import shutil
import tempfile
from pathlib import Path

import pytest
from packages import clone_to, run


@pytest.fixture(scope="session")
def folder():
    """Holds `prefix`, `staged` (a DESTDIR), `mete.deb` and `mete.rpm`, their contents in `unpacked`
    and `unpacked-rpm`, and the linker's `archives.txt`."""
    with tempfile.TemporaryDirectory(prefix="mete-package-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        clone = clone_to(folder / "clone")
        run("make", "install", f"PREFIX={folder}/prefix", cwd=clone)
        run("make", "install", "PREFIX=/opt/mete", f"DESTDIR={folder}/staged", cwd=clone)
        run("make", "package", cwd=clone)
        for suffix in ("deb", "rpm"):
            (package,) = clone.glob(f"build/mete[_-]*.{suffix}")
            package.rename(folder / f"mete.{suffix}")
        (clone / "build/archives.txt").rename(folder / "archives.txt")
        run("dpkg-deb", "--extract", folder / "mete.deb", folder / "unpacked")
        (folder / "unpacked-rpm").mkdir()
        run("bash", "-o", "pipefail", "-c", "rpm2cpio ../mete.rpm | cpio -id --quiet",
            cwd=folder / "unpacked-rpm")
        shutil.rmtree(clone)
        yield folder
