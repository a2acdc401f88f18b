"""The plans of a file's tasks, with what they share said once."""

from collections.abc import Sequence

from quarterdeck.model.describe import plan_rows
from quarterdeck.model.plan import Plan
from quarterdeck.model.schedule import Planned

Rows = list[tuple[str, str]]


def shared_and_own(planned: Sequence[Planned]) -> tuple[Rows, list[Rows]]:
    """The rows that are the same in every plan, and the rest of each."""
    plans = [_sections(each.plan) for each in planned]
    shared = [section for section in plans[0] if all(section in plan for plan in plans)]
    own = [[row for rows in plan if rows not in shared for row in rows] for plan in plans]
    return [row for rows in shared for row in rows], own


def _sections(plan: Plan) -> list[Rows]:
    sections: list[Rows] = []
    for label, value in plan_rows(plan):
        if label:
            sections.append([])
        sections[-1].append((label, value))
    return sections
