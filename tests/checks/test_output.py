"""The files in `outputs` are what the real tools printed for a small project."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.checks.output import MAX_FAILURES, failures, no_worse, ran_no_tests
from quarterdeck.model.task import CheckResult

OUTPUTS = {path.stem: path.read_text() for path in Path(__file__).with_name("outputs").iterdir()}
FAILED = {
    "pytest-fail": ["test_b.py", "test_total", "test_price[a - b]", "test_price[c]"],
    "pytest-fail-nosummary": ["test_total", "test_price[a - b]", "test_price[c]"],
    "unittest-fail": ["test_b", "test_total"],
    "jest-fail": ["cart › taxes", "cart › totals"],
    "vitest-fail": ["cart > taxes", "cart > totals"],
    "mocha-fail": ["cart taxes", "cart totals"],
    "node-fail": ["cart", "taxes", "totals"],
    "node-fail-spec": ["cart", "taxes", "taxes", "totals", "totals"],
    "ava-fail": ["taxes", "totals"],
    "tape-fail": ["taxes", "totals"],
    "cargo-fail": ["totals"],
    "go-fail": ["shop TestTotals", "shop TestTotals/tax"],
    "ruff-fail": ["cart.py F401", "cart.py F821", "cart.py F821"],
    "ruff-fail-concise": ["cart.py F401", "cart.py F821", "cart.py F821"],
    "flake8-fail": ["cart.py F401", "cart.py F821", "cart.py F821"],
    "mypy-fail": ["[assignment]", "[name-defined]"],
    "eslint-fail": ["cart.js 'b'", "cart.js 'b'", "eslint.config.js 'module'"],
    "tsc-fail": ["cart.ts TS2322"],
    "clippy-fail": ["src/lib.rs error: unneeded `return`"],
    "vet-fail": ["cart.go fmt.Printf"],
}


def failed(output, detail="exit 1"):
    return CheckResult("test", "fail", False, 1, "make test", detail, output, failures(output))


def elsewhere(output):
    """As another run, in another worktree and after an edit further up, would print it."""
    output = re.sub(r"\d+(\.\d+)?( ?m?s\b)", r"97\2", output.replace("/project/", "/other/tree/"))
    return re.sub(r"(\.(py|js|rs|go)):\d+", r"\1:88", output)


@pytest.mark.parametrize("name", sorted(OUTPUTS))
def test_real_output(name):
    output, expected = OUTPUTS[name], FAILED.get(name, [])
    assert ran_no_tests(("npm", "test"), f"> shop@1.0.0 test\n\n{output}") == ("none" in name)
    found = failures(output)
    assert len(found) == len(expected)
    assert all(part in failure for part, failure in zip(expected, found, strict=True)), found
    assert failures(elsewhere(output).replace("\n", "\r\n")) == found


def test_one_runner_with_tests_is_enough_and_a_listing_needs_none():
    assert not ran_no_tests(("make", "test"), OUTPUTS["pytest-none"] + OUTPUTS["mocha-pass"])
    assert not ran_no_tests(("pytest", "--collect-only"), OUTPUTS["pytest-none"])
    assert not ran_no_tests(("true",), "")


def test_a_node_file_that_fails_as_a_whole_is_the_same_in_a_folder_with_spaces():
    first, second = (f"not ok 1 - /home/my work/{n}/test/cart.js" for n in ("base", "main"))
    assert failures(first) == failures(second) != ()


def test_no_worse():
    one = "FAILED test_a.py::test_one - assert 1 == 2\n"
    two = one + one.replace("one", "two")
    assert no_worse(failed(two), failed(one))
    assert no_worse(failed(two, "exit 2"), failed(one, "exit 1"))
    assert no_worse(failed(OUTPUTS["eslint-fail"]), failed(elsewhere(OUTPUTS["eslint-fail"])))
    assert not no_worse(failed(one), failed(two))
    assert not no_worse(failed(one), failed(one + one))
    assert not no_worse(failed(one), failed("ImportError while loading conftest"))
    assert not no_worse(failed(one), failed(one + "Fatal Python error: Aborted"))
    assert not no_worse(failed(one), failed(one, "exit 2"))
    assert not no_worse(failed(one), failed(OUTPUTS["pytest-none"]))
    assert not no_worse(*[failed(one, "timed out after 10m00")] * 2)
    assert not no_worse(*[failed(one * (MAX_FAILURES + 1))] * 2)
    assert len(failures(one * 5000)) == MAX_FAILURES


def test_a_failure_that_a_summary_counts_and_nothing_names_is_worse():
    one = "FAILED test_a.py::test_one\n"
    assert not no_worse(failed(f"{one}1 failed in 1s"), failed(f"{one}2 failed in 1s"))


def test_output_that_is_not_understood_must_be_the_same():
    assert no_worse(failed("/a/b/c/x: broke in 1.5s"), failed("/d/e/f/x: broke in 2s"))
    assert no_worse(failed(OUTPUTS["cargo-none"]), failed(OUTPUTS["cargo-none"] + "Finished"))
    assert not no_worse(failed("1 thing broke"), failed("2 things broke"))
    assert not no_worse(failed(""), failed(""))
    assert not no_worse(*[failed("the tail of much more\n" * 1000)] * 2)


LINES = sorted({line for output in OUTPUTS.values() for line in output.splitlines()})


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=20), max_size=30).map("\n".join))
def test_any_output_gives_a_sorted_signature(output):
    assert list(failures(output)) == sorted(failures(output))
    assert not ran_no_tests(("x",), f"{output}\n1 passed in 0.01s")
