"""What Codex asks of its client, put to the operator."""

from quarterdeck.agents.contract import Host, Permission
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.peer import NO_ANSWER, Message
from quarterdeck.agents.shell import wrapped_script


async def reply_to(method: str, params: Fields, changes: Fields, host: Host) -> Message | None:
    """None for a request that we do not serve. `changes` are those of the item that it names."""

    async def allowed(request: Permission) -> bool:
        return (await host.permission(request)).allowed

    match method:
        case "item/commandExecution/requestApproval":
            return {"decision": "accept" if await allowed(_command(params)) else "decline"}
        case "item/fileChange/requestApproval" if not changes:
            host.note("Declined an edit, because the agent did not say what it would change.")
            return {"decision": "decline"}
        case "item/fileChange/requestApproval":
            return {"decision": "accept" if await allowed(_edit(params, changes)) else "decline"}
        case "item/permissions/requestApproval":
            wanted = params["permissions"]
            granted = await allowed(Permission("other", "permissions", wanted.shown(2)))
            return {"permissions": wanted.raw if granted else {}, "scope": "turn"}
        case "mcpServer/elicitation/request":
            server = f"MCP server {params['serverName'].text}"
            if params["mode"].text != "form" or params["requestedSchema"]["properties"]:
                host.note(f"Declined a form from the {server}: {params['message'].text}")
                return {"action": "decline"}
            detail = f"{params['message'].text}\n{params['_meta']['tool_params'].shown(2)}"
            if await allowed(Permission("other", server, detail)):
                return {"action": "accept", "content": {}}
            return {"action": "decline"}
        case "item/tool/requestUserInput":
            answers = {}
            for question in params["questions"]:
                options = tuple(option["label"].text for option in question["options"])
                answer = await host.question(question["question"].text, options)
                answers[question["id"].text] = {"answers": [answer or NO_ANSWER]}
            return {"answers": answers}
    return None


async def answers_in_words(questions: Fields, host: Host) -> str:
    """For the questions that Codex asks in passing, whose answers go back as a message."""
    answers = []
    for question in questions:
        text, options = question["title"].text, tuple(o.text for o in question["options"])
        answer = await host.question(text, options)
        answers.append(f"You asked: {text}\nAnswer: {answer or NO_ANSWER}")
    return "\n\n".join(answers)


def script_of(command: Fields) -> str:
    return wrapped_script(command.text) or command.text


def paths_of(changes: Fields) -> tuple[str, ...]:
    named = (path for change in changes for path in (change["path"], change["kind"]["move_path"]))
    return tuple(path.text for path in named if path)


def _command(params: Fields) -> Permission:
    ordinary = params["kind"].text in ("", "command") and not params["networkApprovalContext"]
    if ordinary and not params["additionalPermissions"] and params["command"].text:
        return Permission("command", "shell", script_of(params["command"]), (), params["cwd"].text)
    tool, command = params["kind"].text or "shell", params["command"].text
    complete = bool(command) or not ordinary
    return Permission("other", tool, params.shown(2), command=command, complete=complete)


def _edit(params: Fields, changes: Fields) -> Permission:
    detail = "\n".join(
        f"{change['kind']['type'].text} {' to '.join(paths_of(Fields([change.raw])))}\n"
        + change["diff"].text
        for change in changes
    )
    if root := params["grantRoot"].text:
        detail += f"\nand any later write under {root}"
        return Permission("other", "apply_patch", detail, (root, *paths_of(changes)))
    return Permission("edit", "apply_patch", detail, paths_of(changes))
