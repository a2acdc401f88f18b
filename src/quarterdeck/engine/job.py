"""A package at work: what the steps of its loop share."""

import time
from collections.abc import Awaitable
from typing import Any

from msgspec.structs import replace

from quarterdeck.checks.declare import joined
from quarterdeck.engine import (
    mail,
    reviewing,
)
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.plan import Check
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Attempt, Package


class PackageJob:
    def __init__(self, run: TaskRun, package_id: str) -> None:
        self.run, self.id = run, package_id
        self.spec = run.plan.package(package_id)
        self.attempt: Attempt | None = None  # while one is open
        self.again = False  # on another route, or once others have mended what it is to read
        self.reinstalled = False  # before the last checks

    @property
    def package(self) -> Package:
        return self.run.task.package(self.id)

    @property
    def whole(self) -> bool:
        """Whether its commit is the task's result."""
        return self.run.task.is_whole(self.package)

    @property
    def checks(self) -> tuple[Check, ...]:
        if self.package.read_only:
            return ()
        return joined(self.run.plan.checks if self.whole else (), self.spec.checks)

    @property
    def base(self) -> str:
        """What its change is measured from."""
        base = self.run.task.base if self.whole else self.package.start
        assert base
        return base

    @property
    def has_mail(self) -> bool:
        return bool(mail.queued(self.run.task, self.id))

    @property
    def has_author(self) -> bool:
        """It reviews, and there is somebody to mend what it finds."""
        return self.spec.reviews and bool(reviewing.author(self.run.task, self.package))

    def close_attempt(self, status: Status, reason: Reason | None, message: str) -> None:
        if attempt := self.attempt:
            self.attempt = None
            self.run.context.state.save(
                replace(
                    attempt, status=status, reason=reason, message=message, ended_at=time.time()
                )
            )

    def update(self, **changes: Any) -> Awaitable[None]:
        attempt = [self.attempt] if self.attempt else []
        return self.run.update_package(self.id, *attempt, **changes)
