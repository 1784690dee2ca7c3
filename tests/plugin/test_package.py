import os
import re
import subprocess
import tomllib
import zipfile

import pytest

from studylens.plugin import package
from support.cli import files_in, studylens
from support.servers import need

PHP_FILES = sorted(package.SOURCE.rglob("*.php"))


def fake_moodle(folder, web_root=".", version=2024100705):
    for name in (f"{web_root}/lib/moodlelib.php", "admin/cli/upgrade.php"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).touch()
    (folder / web_root / "version.php").write_text(f"<?php\n$version  = {version}.02;\n")
    return folder / web_root / "local/studylens"


def test_no_release_is_built_on_the_files_that_another_left_in_the_clone():
    project = tomllib.loads((package.SOURCE.parents[1] / "pyproject.toml").read_text())
    assert project["tool"]["distutils"]["build"]["build-base"] == f"build/{project['project']['version']}"


@pytest.mark.parametrize(("web_root", "given"), [(".", "."), ("public", "."), ("public", "public")])
def test_installing_replaces_the_plugin_whole_in_either_layout(tmp_path, web_root, given):
    target = fake_moodle(tmp_path, web_root)
    target.mkdir(parents=True)
    (target / "withdrawn.php").touch()
    umask = os.umask(0o077)
    try:
        said = studylens("plugin", "install", tmp_path / given).out
    finally:
        os.umask(umask)
    assert files_in(target) == files_in(package.SOURCE)
    assert all(path.stat().st_mode & 0o027 in (0o004, 0o005) for path in (target, *target.rglob("*")))
    assert list(target.parent.iterdir()) == [target]
    assert str(tmp_path / "admin/cli/upgrade.php") in said


@pytest.mark.parametrize(
    ("moodle", "file", "cause"),
    [(2024042200, "x", "older than 4.5"), (2025100600, "version.php", "newer"), (2025100600, ".git", "git checkout")],
)
def test_what_it_would_break_is_left_untouched(tmp_path, moodle, file, cause):
    target = fake_moodle(tmp_path, version=moodle)
    target.mkdir(parents=True)
    (target / file).write_text("<?php\n$plugin->version = 2099010100;")
    before = files_in(tmp_path)
    assert cause in studylens("plugin", "install", tmp_path, expect=2).err
    assert files_in(tmp_path) == before


def test_a_folder_that_is_no_moodle_is_refused(tmp_path):
    assert "not a Moodle folder" in studylens("plugin", "install", tmp_path, expect=2).err


def test_the_zip_holds_the_plugin_in_one_folder(tmp_path):
    with zipfile.ZipFile(studylens("plugin", "zip", tmp_path).out.strip()) as archive:
        archive.extractall(tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["studylens"]
    assert files_in(tmp_path / "out/studylens") == files_in(package.SOURCE)


def test_the_php_compiles_without_a_deprecation():
    for path in PHP_FILES:
        lint = [need("php"), "-n", "-d", "error_reporting=-1", "-d", "display_errors=1", "-l", path]
        assert subprocess.run(lint, capture_output=True, text=True).stdout == f"No syntax errors detected in {path}\n"


def test_the_php_keeps_to_moodles_file_conventions():
    for path in PHP_FILES:
        source = path.read_text(encoding="utf-8")
        assert source.startswith("<?php\n// This file is part of Moodle"), path
        assert re.search(r"@package +local_studylens", source) and not re.search(r"\t| $|\?>\s*\Z", source, re.M), path
        assert "lang" in path.parts or max(map(len, source.splitlines())) <= 132, path


def test_every_string_that_the_php_names_exists():
    defined = set(
        re.findall(r"^\$string\['(.+?)'\]", (package.SOURCE / "lang/en/local_studylens.php").read_text("utf-8"), re.M)
    )
    sources = "".join(path.read_text(encoding="utf-8") for path in PHP_FILES)
    assert set(re.findall(r"_string\('([\w:]+)', 'local_studylens'", sources)) <= defined
