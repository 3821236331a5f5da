"""An install holds every file of the product. `make test-install` tries a real one."""

import tomllib
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_every_source_file_is_shipped():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    patterns = ["*.py", *settings["tool"]["setuptools"]["package-data"]["*"]]
    for_building = ["*.pxd", "*.h"]
    manifest = (ROOT / "MANIFEST.in").read_text(encoding="utf-8").splitlines()
    assert f"recursive-include subword/_kernels {' '.join(for_building)}" in manifest
    files = [path for top in ("subword", "cli", "data") for path in (ROOT / top).rglob("*.*")]
    for path in (path for path in files if path.suffix not in (".so", ".pyd", ".pyc")):
        allowed = patterns + for_building * ("_kernels" in path.parts)
        assert any(fnmatch(path.name, pattern) for pattern in allowed), path
        assert (path.parent / "__init__.py").exists(), path
