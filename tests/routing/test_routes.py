import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import route_commands as commands
from tests.routing.test_replay import graded


def rows(world):
    return {row.name: row for row in world.call(commands.ListRoutes()).rows}


def test_an_agent_is_a_route_with_no_set_up_and_no_figures(world, fleet):
    Path(world.home.config_file).write_text('[agents.mine]\nprotocol = "command"\nargv = ["true"]')
    [row] = world.qd_json("routes")
    assert (row["name"], row["ready"], row["quality"], row["estimate_usd"]) == (
        ("mine", True, None, None)
    )
    assert "mine · cost unknown · chance unknown" in world.qd("plan", "Go", "--native").stdout


def test_a_route_is_added_changed_and_removed_and_the_rest_of_the_file_stays(world, fleet):
    fleet.usual("# my note")
    file = Path(world.home.config_file)
    before = file.read_text()
    given = ("--agent", "cheap", "--model", "claude-opus-4-8", "--specialties", "docs, fix")
    row = world.qd_json("routes", "set", "opus-4.8", *given)
    assert (row["quality"], row["quality_from"]) == (pytest.approx(83.8, abs=1), "public")
    row = world.qd_json("routes", "set", "opus-4.8", "--input", "0", "--output", "$0")
    assert (row["estimate_usd"], row["values"]["specialties"]) == (0, "docs, fix")
    route = world.plan("Go", agent="opus-4.8").packages[0].route
    assert (route.prices.input, route.prices.cache_read) == (0, None)
    assert (route.agent, route.model, route.recommended_model) == ("cheap", None, "claude-opus-4-8")
    row = world.qd_json("routes", "set", "opus-4.8", "--model", "claude-opus-4-80", "--input", "")
    assert (row["quality"], row["estimate_usd"]) == (None, None)
    world.qd_json("routes", "remove", "opus-4.8")
    assert tomllib.loads(file.read_text()) == tomllib.loads(before)
    assert file.read_text().startswith("# my note\n")


def test_a_bad_value_changes_nothing(world, fleet):
    before = Path(world.home.config_file).read_text()
    for name, values, cause in [
        ("cheap", {"model": "x", "quality": "101"}, "Quality cannot be '101'"),
        ("cheap", {"prices.input": "nan"}, "Input cannot be"),
        ("cheap", {"api_route": "cheap"}, "another route"),
        ("other", {"agent": "nobody"}, "no agent 'nobody'"),
        ("a b", {"agent": "cheap"}, "cannot name a route"),
    ]:
        with pytest.raises(Refused, match=cause):
            world.call(commands.SaveRoute(name, values))
    assert Path(world.home.config_file).read_text() == before


def test_the_router_passes_over_what_is_disabled_or_missing(world, fleet):
    text = '[routes.gone]\nagent = "claude"\nquality = 100\ntask_usd = 0'
    fleet.configure(text, cheap={"quality": 60}, strong={"quality": 99, "enabled": False})
    assert world.plan("Go").packages[0].route.name == "cheap"
    assert "not installed" in rows(world)["gone"].problem


def test_ratings_last_and_can_be_withdrawn_turned_off_and_reset(world, fleet):
    task = world.run("Fix it\nstrong: touch done")
    world.qd_json("routes", "rate", task.id, 5)
    world.client.shut_down()
    assert rows(world)["strong"].ratings == {"fix": 0.008}
    fleet.usual("[routing]\nratings = false")
    assert rows(world)["strong"].ratings == {}
    fleet.usual()
    world.call(commands.Rate(task.id, 1))
    assert rows(world)["strong"].ratings == {"fix": -0.008}
    for undo in (commands.Rate(task.id, 0), commands.ResetRouting("ratings")):
        world.call(commands.Rate(task.id, 5))
        world.call(undo)
        assert rows(world)["strong"].ratings == {}
    assert rows(world)["strong"].verdicts == 1
    world.call(commands.ResetRouting("learnt"))
    assert rows(world)["strong"].verdicts == 0


def test_figures_are_fetched_only_when_asked_for(world, fleet):
    asked = []

    class Results(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(graded().encode() if self.path == "/good" else b"<html>")

    with HTTPServer(("127.0.0.1", 0), Results) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        fleet.configure(f'[routing]\nfigures_url = "{url}/good"', cheap={"model": "large"})
        world.plan("Go")
        assert (rows(world)["cheap"].quality, asked) == (None, [])
        assert world.qd_json("routes", "refresh", "figures") == {"models": 2}
        world.qd_json("routes", "refresh", "figures", f"{url}/bad", code=2)
        server.shutdown()
    assert rows(world)["cheap"].quality == pytest.approx(90, abs=1)
    world.call(commands.ResetRouting("figures"))
    assert rows(world)["cheap"].quality is None
