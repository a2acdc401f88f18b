"""What Claude Code and Codex do beyond the contract, shown with their real CLIs."""

import asyncio
import json

import pytest

from quarterdeck.agents.peer import NO_ANSWER
from quarterdeck.model.status import Reason
from tests.agents.driver import Recorder, talk

only_claude = pytest.mark.parametrize("agent", ["claude"], indirect=True)
only_codex = pytest.mark.parametrize("agent", ["codex"], indirect=True)


def add_codex_setting(agent, line):
    settings = agent.state / "config.toml"
    settings.write_text(f"{line}\n{settings.read_text()}")


async def test_with_no_sandbox_it_still_asks(agent):
    host = Recorder(allow=[True, False, False])
    await talk(agent, "@@write a.txt yes @@write b.txt no @@run touch c.txt", host, sandboxed=False)
    assert [path.name for path in agent.world.project.glob("*.txt")] == ["a.txt"]


async def test_model_and_effort_are_passed_on_and_reported(agent):
    model, host = {"claude": "claude-sonnet-5-6", "codex": "gpt-6.3-astra"}[agent.name], Recorder()
    await talk(agent, "@@say hello", host, model=model, effort="low")

    request = agent.api.requests[-1]
    assert request["model"] == model
    assert (request.get("reasoning") or request["output_config"])["effort"] == "low"
    [usage] = host.booked
    reported = {"claude": (model, "api", True), "codex": (model, "unknown", False)}
    assert (usage.model, usage.payer, usage.nano is not None) == reported[agent.name]


async def test_several_questions_at_once(agent):
    host = Recorder(answers=["teal", None])
    end = await talk(agent, "@@ask Which colour? | Which size?", host)

    assert end.failure is None
    assert host.questions == [("Which colour?", ("Yes", "No")), ("Which size?", ("Yes", "No"))]
    assert "teal" in agent.api.heard


async def test_a_declined_question_lets_the_agent_go_on(agent):
    end = await talk(agent, "@@ask Shall I?", Recorder(answers=[None]))
    assert end.failure is None and NO_ANSWER in agent.api.heard


@only_codex
async def test_a_question_that_codex_waits_for(agent):
    add_codex_setting(agent, "features.default_mode_request_user_input = true")
    options = [{"label": label, "description": label} for label in ("Red", "Blue")]
    questions = [{"id": "q", "header": "Colour", "question": "Which?", "options": options}]
    host = Recorder(answers=["teal"])
    end = await talk(
        agent, f"@@tool request_user_input {json.dumps({'questions': questions})}", host
    )
    assert host.questions == [("Which?", ("Red", "Blue"))] and "teal" in end.answer


async def test_cancelling_withdraws_the_request_and_keeps_the_usage(agent):
    host = Recorder(allow=[True])
    turn = asyncio.create_task(talk(agent, "@@write a.txt yes @@run touch b.txt", host))
    await host.waiting.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn

    assert host.withdrawn.is_set() and not (agent.world.project / "b.txt").exists()
    assert host.tokens == agent.api.served
    end = await talk(agent, "@@say back", Recorder(), session=host.session_id)
    assert end.answer == "back"


async def test_a_sub_agent_asks_too_and_its_tokens_count(agent):
    # Escaped, so that the parent does not take the script for its own.
    brief = "@@run touch a.txt @@say from below".replace("@", "\\u0040")
    spawn = {
        "claude": f'Agent {{"description": "Look", "prompt": "{brief}"}}',
        "codex": f'collaboration.spawn_agent {{"task_name": "look", "message": "{brief}"}} '
        "@@tool collaboration.wait_agent {}",
    }
    host = Recorder(allow=[False])
    end = await talk(agent, f"@@tool {spawn[agent.name]} @@say from above", host)

    assert end.failure is None and "from below" not in host.said
    assert [request.detail for request in host.permissions] == ["touch a.txt"]
    assert not (agent.world.project / "a.txt").exists()
    assert (host.tokens, host.unbooked) == (agent.api.served, ())
    assert all(usage.model for usage in host.booked)


@pytest.mark.parametrize("prompt", ["/clear the cache", "see @private.txt"])
async def test_a_prompt_is_only_text(agent, prompt):
    agent.world.commit({"private.txt": "walrus", "CLAUDE.md": "narwhal", "AGENTS.md": "narwhal"})
    end = await talk(agent, prompt, Recorder())
    assert end.answer == "done"
    assert prompt in agent.api.heard and "walrus" not in agent.api.heard
    assert "narwhal" in agent.api.heard


async def test_reading_a_secret_file_asks(agent):
    secrets = agent.world.project / ".env"
    secrets.write_text("KEY=walrus\n")
    script = "@@run cat .env"
    if agent.name == "claude":
        script += f" @@tool Read {json.dumps({'file_path': str(secrets)})}"
    await talk(agent, script, Recorder(allow=[False, False]))
    assert len(agent.api.requests) > 1 and "walrus" not in agent.api.heard


async def test_a_project_in_a_subfolder_gets_both_instruction_files(agent):
    name = {"claude": "CLAUDE.md", "codex": "AGENTS.md"}[agent.name]
    agent.world.commit({"AGENTS.md": "walrus", f"web/{name}": "narwhal"})
    await talk(agent, "hello", Recorder(), cwd=str(agent.world.project / "web"))
    assert (agent.api.heard.count("walrus"), agent.api.heard.count("narwhal")) == (1, 1)


async def test_an_instruction_file_cannot_link_to_a_file_outside(agent):
    (agent.world.user_home / "secret").write_text("walrus")
    (agent.world.project / "AGENTS.md").symlink_to(agent.world.user_home / "secret")
    await talk(agent, "hello", Recorder())
    assert "walrus" not in agent.api.heard


@only_codex
@pytest.mark.parametrize("sandboxed", [True, False])
async def test_codex_is_not_made_to_trust_the_repository(agent, sandboxed):
    before, host = (agent.state / "config.toml").read_text(), Recorder()
    await talk(agent, "hello", host, sandboxed=sandboxed)
    await talk(agent, "again", host, sandboxed=sandboxed, session=host.session_id)
    assert (agent.state / "config.toml").read_text() == before


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("@@status 404", Reason.MODEL_UNAVAILABLE),
        ("@@status 400", Reason.AGENT_FAILED),
        ("@@limit", Reason.USAGE_LIMIT),
    ],
)
async def test_failures_of_the_api(agent, script, reason):
    agent.without_retries()
    host = Recorder(allow=[True])
    end = await talk(agent, f"@@write a.txt yes {script}", host)
    assert end.failure is reason, end.message
    assert host.tokens == agent.api.served


async def test_an_api_that_is_down_is_not_retried_for_ever(agent):
    agent.without_retries()
    agent.api.close()
    end = await talk(agent, "hello", Recorder())
    assert end.failure is Reason.AGENT_FAILED


@only_claude
async def test_a_subscription_pays_and_says_when_its_limit_resets(agent):
    agent.world.env["CLAUDE_CODE_OAUTH_TOKEN"] = agent.world.env.pop("ANTHROPIC_API_KEY")
    host = Recorder(allow=[True])
    end = await talk(agent, "@@write a.txt yes @@limit", host)
    assert end.failure is Reason.USAGE_LIMIT and "resets" in end.message
    assert [usage.payer for usage in host.booked] == ["subscription"]


@pytest.mark.parametrize("own_provider", [True, False])
async def test_logged_out(agent, own_provider):
    del agent.world.env[{"claude": "ANTHROPIC_API_KEY", "codex": "SCRIPTED_API_KEY"}[agent.name]]
    if not own_provider:
        (agent.state / "config.toml").unlink(missing_ok=True)
        agent.world.env.pop("ANTHROPIC_BASE_URL", None)
    end = await talk(agent, "hello", Recorder())
    assert end.failure is Reason.LOGIN_REQUIRED and "`qd agents login " in end.message


@only_codex
async def test_a_conversation_that_is_open_elsewhere(agent):
    host = Recorder()
    first = asyncio.create_task(talk(agent, "@@run touch a.txt", host))
    await host.waiting.wait()
    end = await talk(agent, "hello", Recorder(), session=host.session_id)
    first.cancel()
    await asyncio.wait([first])
    assert end.failure is Reason.INSTANCE_BUSY
