from pathlib import Path


async def test_a_setting_is_found_changed_and_unset_and_comments_stay(world, screen):
    file = Path(world.home.config_file)
    file.write_text(before := f"# mine\nconcurrency = 3  # a small laptop\n{file.read_text()}")
    async with screen() as user:
        user.press(",", "/", *"concurr", "enter", "enter")
        await user.sees("Set concurrency")
        user.press("0", "enter")
        await user.sees("Nothing was changed", "from 1 to 256")
        user.press("backspace", "9", "enter")
        await user.sees("Value   9", without="Set concurrency")
        assert file.read_text() == before.replace("= 3 ", "= 9 ")
        user.press("x", "y")
        await user.sees("your config.toml only")
    assert "concurrency" not in file.read_text() and file.read_text().startswith("# mine\n")


async def test_problems_are_shown_and_commands_are_trusted(world, screen):
    world.commit({"quarterdeck.toml": 'roundz = 1\n[[checks]]\ncmd = "cat README.md"\n'})
    async with screen() as user:
        user.press(",")
        await user.sees("the nearest is `rounds`", "commands are new")
        user.press("t")
        await user.sees("Checks  cat README.md")
        user.press("y")
        await user.sees("roundz", without="are new")
        user.press("X", "enter", "y")
        await user.sees("concurrency", without="roundz")
    assert world.qd_json("verify")["passed"]


async def test_verifying_asks_for_trust_first(world, screen):
    world.commit({"quarterdeck.toml": '[[checks]]\ncmd = "cat README.md"\n'})
    async with screen() as user:
        user.press("V", "p")
        await user.sees("Trust the project's commands?", "cat README.md")
        user.press("y")
        await user.sees("Passed")


async def test_a_check_is_added_and_removed(world, screen):
    async with screen() as user:
        user.press(",", "/", *"checks.1", "enter", "enter", "tab", *"ls -l", "enter")
        await user.sees("checks.1.timeout", '"ls -l"')
        assert [check.argv for check in world.plan("Tidy").checks] == [("ls", "-l")]
        user.press("x", "y")
        await user.sees("enter adds one", without="checks.1.timeout")
    assert world.plan("Tidy").checks == ()
