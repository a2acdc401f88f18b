"""Packages files, workflows, and the head of a role's file."""

from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.config.section import Section
from quarterdeck.config.settings import PackagesFile


class WorkflowFile(PackagesFile, frozen=True):
    """workflows/NAME.toml. In a brief, `{task}` stands for the task's text."""

    description: Annotated[str, Meta(description="One line for `qd workflows`")] = ""
    branch: Annotated[bool, Meta(description="It reads a branch's changes")] = False


class RoleHead(Section, frozen=True):
    """Between the `+++` lines of roles/NAME.md. What is unset comes from the role it overrides."""

    description: Annotated[str | None, Meta(description="One line for `qd roles`")] = None
    mode: Annotated[
        Literal["edit", "read", "review"] | None, Meta(description="What its agent may do")
    ] = None
    prefer: Annotated[
        tuple[str, ...] | None, Meta(description="Agents, or `agent:model`, to take if ready")
    ] = None
