"""Runs the Python in the manual. A block that follows `<!-- gpu -->` needs a GPU."""

import doctest
import re
from pathlib import Path

import pytest
from conftest import REPOSITORY, need_gpu

import warpbits as wb

BLOCKS = [
    pytest.param(code, bool(mark), id=f"{page}-{number}")
    for page in ["README.md", "docs/python.md"]
    for number, (mark, code) in enumerate(
        re.findall(
            r"(<!-- gpu -->\n)?```python\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL
        )
    )
]


@pytest.mark.parametrize(("code", "needs_gpu"), BLOCKS)
def test_a_block_runs_by_itself(code, needs_gpu, tmp_path, monkeypatch):
    if needs_gpu:
        need_gpu("cupy", "torch")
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
