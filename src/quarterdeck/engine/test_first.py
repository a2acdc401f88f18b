"""Acceptance tests that are written first: they must fail, and whoever follows cannot edit them."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from quarterdeck.checks.declare import declare
from quarterdeck.checks.stack import is_manifest
from quarterdeck.checks.testcases import in_tests, is_test_file
from quarterdeck.engine import prompts
from quarterdeck.engine.merging import merge_packages
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Check, Plan
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import CheckResult
from quarterdeck.model.text import one_line
from quarterdeck.workspace.base import Workspace

NAME = "acceptance tests"
LOCKED = "The acceptance tests in your files are fixed: any edit of yours to them is undone."
MENDED = "The acceptance tests have been changed by their author. Run them again."

_RUNS_TESTS = re.compile(r"test|spec|jest|mocha|\btox\b|\bnox\b")


def require_checks(plan: Plan) -> None:
    for package in plan.packages:
        if package.must_fail and all(check.optional for check in package.checks):
            problem = f"No check would run the tests that `{package.id}` writes first."
            raise Refused("needs_check", f"{problem} Give one, such as --check 'pytest -q'.")
        if package.must_fail and all(map(plan.reads_only, held_packages(plan))):
            problem = f"No package makes the tests of `{package.id}` pass."
            raise Refused("bad_packages", f"{problem} Add one that comes after it.")


def asked_for(plan: Plan) -> list[Check]:
    """The checks that were given for this very task, and so probably fail before it."""
    own = (check for part in plan.parts for check in part.checks or ())
    return [*declare(plan.request.checks), *own]


def held_packages(plan: Plan) -> set[str]:
    """Those that build on acceptance tests."""
    testers = {package.id for package in plan.packages if package.must_fail}
    found = set(testers)
    for package in plan.packages if testers else ():
        if not found.isdisjoint(package.after):
            found.add(package.id)
    return found - testers


def rules(plan: Plan, name: str) -> str:
    spec = plan.package(name)
    if not spec.must_fail:
        return LOCKED if not spec.read_only and name in held_packages(plan) else ""
    listed = "\n".join(f"- {shlex.join(check.argv)}" for check in spec.checks)
    return (
        "Write only tests, and do not carry out the task: another agent will, and cannot edit "
        "them. They must fail now and pass once it is done right. Keep them clean for any "
        f"linter. These checks run them, and you may run those as written:\n{listed}"
    )


async def verdict(run: TaskRun, name: str, results: Sequence[CheckResult]) -> CheckResult:
    """On the tester's work. The results have been read against the base."""
    changed = await _changed(run, name)
    tests = _tests_among(run.plan, name, changed)
    others = [path for path in changed if path not in tests and not is_manifest(path)]
    running = [r for r in results if _RUNS_TESTS.search(f"{r.name} {r.command}")] or results
    failing = [result for result in running if result.blocks and result.status == "fail"]
    if others or not tests:
        detail = "it changed more than tests" if others else "it wrote no test"
        output = "\n".join(["Change only test files.", *(f"Undo {path}" for path in others[:50])])
    elif not failing:
        detail = "they pass before the task is done"
        output = "Write tests that fail until it is done, where the checks will run them."
    else:
        return CheckResult(
            NAME, "pass", command=NAME, detail=f"{failing[0].name} fails, as it must"
        )
    return CheckResult(NAME, "fail", command=NAME, detail=detail, output=output, failures=(detail,))


async def catch_up(run: TaskRun, name: str) -> None:
    """A package that has begun is given the tests as their author has since mended them."""
    package = run.task.package(name)
    if not package.commit or package.by_hand or package.read_only:
        return
    if name not in held_packages(run.plan):
        return
    testers = [each for each in run.task.before(package) if run.plan.package(each.id).must_fail]
    own = replace(package, commit=package.merge_in or package.commit)
    merged, conflicts = await merge_packages(run, package.commit, [own, *testers])
    if merged != own.commit:
        told = prompts.resolve(conflicts, "The tester's new work") if conflicts else MENDED
        feedback = f"{package.feedback}\n\n{told}".strip()
        run.update_package(name, merge_in=merged, conflicts=conflicts, feedback=feedback)


def base_for(run: TaskRun, name: str, results: Sequence[CheckResult]) -> str | None:
    """Failures are read against the task's base, or the acceptance tests' would pass for old."""
    fails = any(result.status != "pass" for result in results)
    return run.task.base if fails and name in held_packages(run.plan) else None


async def require_resolved(run: TaskRun, name: str) -> None:
    """An agent that resolved a conflict in an acceptance test could write what it liked there."""
    package = run.task.package(name)
    if package.by_hand or not package.conflicts:
        return
    if not (tests := sorted((await _locked(run, name)).intersection(package.conflicts))):
        return
    assert package.commit and package.merged
    repository = await run.repository()
    marked = await repository.with_markers(package.commit, tests)
    touched = await repository.changed_files(package.merged, package.commit)
    if left := [path for path in tests if path in marked or path not in touched]:
        problem = (
            f"Acceptance tests conflict, and its agent may not edit them: {', '.join(left[:10])}"
        )
        advice = f"Resolve that in {package.workspace}, then recheck"
        raise Halt(Reason.CONFLICT, f"{problem}. {advice}.", Status.NEEDS_ATTENTION)


async def undo_edits(run: TaskRun, name: str, workspace: Workspace, commit: str) -> bool:
    """Put back the acceptance tests that an agent's commit changed. True if there were any."""
    package = run.task.package(name)
    if not (locked := await _locked(run, name)):
        return False
    assert package.commit
    changed = await workspace.repository.changed_files(package.commit, commit)
    if not (edited := sorted(locked.intersection(changed))):
        return False
    paths = "\0".join(f":(top,literal){path}" for path in edited)
    restore = ("restore", "--staged", "--worktree", f"--source={package.commit}")
    await workspace.git.run(*restore, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=paths)
    names = one_line(", ".join(edited), 300)
    run.log(name, "fail", f"It edited acceptance tests, which were put back: {names}")
    return True


async def _locked(run: TaskRun, name: str) -> set[str]:
    locked = set()
    for tester in (p.id for p in run.plan.packages if p.must_fail and p.id != name):
        locked.update(_tests_among(run.plan, tester, await _changed(run, tester)))
    return locked


async def _changed(run: TaskRun, name: str) -> tuple[str, ...]:
    package = run.task.package(name)
    if not package.start or not package.commit:
        return ()
    return await (await run.repository()).changed_files(package.start, package.commit)


def _tests_among(plan: Plan, name: str, paths: Sequence[str]) -> list[str]:
    words = (word for check in plan.package(name).checks for word in check.argv)
    named = {posixpath.normpath(posixpath.join(plan.subfolder, word)) for word in words}
    return [path for path in paths if in_tests(path) or is_test_file(path) or path in named]
