"""What confines each route, and confirming that nothing does."""

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.boundaries import boundaries
from quarterdeck.engine.confinement import native_by_settings
from quarterdeck.model.boundary import Boundary
from quarterdeck.model.errors import Refused
from quarterdeck.protocol.boundary_commands import GetBoundaries
from quarterdeck.protocol.commands import Role


@handles
async def get_boundaries(
    services: Services, caller: Caller, command: GetBoundaries
) -> list[Boundary]:
    planner = services.engine.planner
    return await boundaries(planner, services.home, command.project, command.agent, caller.env)


async def confirm_native(services: Services, caller: Caller, task_id: int, native: bool) -> None:
    """Before an ended task runs again: having no sandbox is confirmed each time."""
    state = services.engine.state
    if native and caller.role is not Role.OPERATOR:
        raise Refused("forbidden", "Only the operator can confirm running without a sandbox.")
    if not caller.is_operator:
        return  # the task waits in the inbox
    while later := (task := await state.find(task_id)).continued_by:
        task_id = later
    plan = await state.plan(task_id)
    if native or not task.status.ended or plan.sandbox != "none" or plan.nowhere:
        return
    settings = services.engine.planner.settings()
    if not native_by_settings(settings, caller.env, plan.request.project, plan.root):
        problem = f"Task {task_id} runs with no sandbox. Confirm that again by giving --native."
        raise Refused("needs_native", problem)
