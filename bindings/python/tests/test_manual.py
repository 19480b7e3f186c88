"""Runs the Python in the manual, except for blocks whose comment names an example that they quote."""

import doctest
import re
from pathlib import Path

import pytest
from conftest import REPOSITORY

import warpbits as wb

BLOCKS = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
    for number, code in enumerate(
        re.findall(r"(?<!-->\n)```python\n(.*?)```", page.read_text(), re.DOTALL)
    )
]


@pytest.mark.parametrize("code", BLOCKS)
def test_a_block_runs_by_itself(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "assert" in code
    exec(compile(code, "the manual", "exec"), {"__name__": "manual"})  # noqa: S102


def test_the_packages_docstring():
    assert doctest.testmod(wb) == (0, 3)


def test_the_package_has_the_public_headers():
    def headers(folder):
        return {
            path.relative_to(folder): path.read_bytes() for path in folder.glob("warpbits/**/*.cuh")
        }

    assert headers(Path(wb.kernel.include_dir())) == headers(REPOSITORY / "kernels") != {}
