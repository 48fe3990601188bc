"""The viewer in Chromium. Screenshots go to the tests' temporary folders."""

import http.client
import re
import socket
from urllib.parse import urlsplit

import numpy as np
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import manipgym
from manipgym.commands import main
from support.browser import chromium, serving, viewer
from support.families import assert_same, small_env, wander

pytestmark = pytest.mark.peers
MARKUP = "<img src=x onerror=document.title=42>{document.title=42} **bold**"
SMALL = ("--image-size", 96)


@pytest.fixture(scope="module")
def browser():
    with chromium() as context:
        yield context


@pytest.fixture
def open_tab(browser):
    """Afterwards it checks that no tab has asked another host for anything, or run `MARKUP`."""
    asked = set()

    def opened(url):
        tab = browser.new_page()
        tab.on("request", lambda request: asked.add(urlsplit(request.url).hostname))
        tab.on("console", lambda line: "Content Security" in line.text and asked.add(line.text))
        tab.goto(url)
        tab.get_by_role("alert").get_by_role("button").click()  # that WebGL is slow here
        return tab

    yield opened
    titles = [tab.title() for tab in browser.pages]
    for tab in browser.pages:
        tab.close()
    assert "42" not in titles
    assert asked <= {"127.0.0.1", None}


def sees(tab, text):
    tab.get_by_text(text).first.wait_for()


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def field(tab, label):
    return tab.locator(f"xpath=//p[.='{label}']/following::input[1]")


def test_an_id_is_perturbed_driven_saved_and_replayed(open_tab, tmp_path):
    out = tmp_path / MARKUP
    with viewer("Libero-Goal-v0", "--task-id", 7, "--out", out, *SMALL, cwd=tmp_path) as (_, url):
        tab = open_tab(url)
        sees(tab, "✗ turnon(flat_stove_1)")
        field(tab, "perturb").fill(MARKUP)
        press(tab, "Reset")
        sees(tab, "Unknown perturbation '<img src")
        field(tab, "perturb").fill("light=3")
        press(tab, "Reset")
        sees(tab, "perturb light=3")
        tab.keyboard.type("oooog" + "n" * 12)  # up, grip, and steps enough to get there
        press(tab, "Save episode")
        sees(tab, f"steps in {out}.")
        tab.screenshot(path=tmp_path / "driven.png")
        tab.close()

    (episode,) = manipgym.read_episodes(out)
    assert episode.start().info["perturb"] == "light=3"
    heights_m = episode["observation.state"][:, 2]
    assert heights_m[-1] - heights_m[0] == pytest.approx(0.04, abs=0.008)
    assert episode["action"][-1, -1] == 1
    assert not manipgym.replay(out).mismatches

    with viewer(out, cwd=tmp_path) as (_, url):
        tab = open_tab(url)
        sees(tab, f"Episodes recorded in {out}: 1.")
        press(tab, "End")
        sees(tab, f"step {len(episode)}, score")
        assert not tab.get_by_text("does not end as it did").count()
        tab.screenshot(path=tmp_path / "replayed.png")


def test_lift2_is_dragged_and_two_tabs_share_it(open_tab, tmp_path):
    (tmp_path / "broken.py").write_text(f"def act(observation): raise KeyError({MARKUP!r})")
    options = "--policy", "broken:act", "--out", "kept", "--cameras", "overlook", *SMALL
    with viewer("EBench-SoapToDish-v0", *options, cwd=tmp_path) as (process, url):
        first, second = open_tab(url), open_tab(url)
        press(first, "Play")
        sees(second, f"KeyError: {MARKUP!r}")
        first.close()

        x, y = handle_in(second, tmp_path / "handle.png")
        second.mouse.move(x, y)
        second.mouse.down()
        second.mouse.move(x, y - 25, steps=2)
        second.mouse.up()
        sees(second, re.compile(r"step [1-9]\d*, score"))
        second.keyboard.type("n" * 6)
        press(second, "Save episode")
        assert process.stdout.readline().startswith("Saved")

    (episode,) = manipgym.read_episodes(tmp_path / "kept")
    with episode.make_env() as env:
        hands = [env.reset(options={"snapshot": episode.start()})[0]["agent_pos"]]
        hands += [env.step(action)[0]["agent_pos"] for action in episode.actions()]
    assert hands[-1][2] - hands[0][2] > 0.02
    np.testing.assert_allclose(hands[-1][8:11], hands[0][8:11], atol=1e-3)


def handle_in(tab, path):
    """The tip of the blue arrow, which points up."""
    from PIL import Image

    tab.screenshot(path=path)
    pixels = np.asarray(Image.open(path).convert("RGB"), int)
    scale = tab.viewport_size["width"] / pixels.shape[1]
    is_blue = np.abs(pixels - [32, 128, 255]).sum(axis=2) < 80
    is_blue[:, : int(270 / scale)] = is_blue[:, -int(340 / scale) :] = False  # the panels
    y, x = np.argwhere(is_blue)[0]
    return (x + 0.5) * scale, (y + 3) * scale


PROGRAM = f"""
import os, sys, gymnasium as gym, manipgym
os.environ["MANIPGYM_VIEW_PORT"] = "0"
env = gym.make("EBench-SoapToDish-v0", render_mode="human", image_size=48)
env.reset(seed=0)
episode = env.unwrapped.episode
episode.setting = episode.setting._replace(instruction={MARKUP!r})
env.render()
for line in sys.stdin:
    env.step(0 * env.action_space.sample())
    print("stepped", flush=True)
"""


def test_a_running_program_is_shown_and_outlives_a_tab_that_paused_it(open_tab, tmp_path):
    with serving("-c", PROGRAM, cwd=tmp_path) as (process, url):
        tab = open_tab(url)
        sees(tab, MARKUP)
        sees(tab, "image_overlook")
        field(tab, "Paused").click()
        print("\n\n", file=process.stdin, flush=True)
        sees(tab, "step 1, score")
        tab.wait_for_timeout(500)
        sees(tab, "step 1, score")
        tab.close()
        assert [process.stdout.readline() for _ in range(3)] == ["stepped\n"] * 3
        process.stdin.close()
        assert process.wait(30) == 0


def test_being_shown_changes_no_episode(family, monkeypatch, capsys):
    monkeypatch.setenv("MANIPGYM_VIEW_PORT", "0")
    with small_env(family, render_mode="human") as env:
        plain = small_env(family)
        assert type(env) is type(plain)  # Gymnasium has added no window of its own
        assert_same(wander(env, 3), wander(plain, 3))
        assert env.render() is None
    port = int(re.search(r"127.0.0.1:(\d+)", capsys.readouterr().out)[1])
    socket.create_server(("127.0.0.1", port)).close()  # it is free again


def test_only_its_own_page_is_let_in():
    import viser

    from manipgym.viewer.server import Server

    server = Server(port=0)
    port, protocols = server.get_port(), [f"viser-v{viser.__version__}"]

    def status(path="/", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.headers

    def join(origin):
        with connect(f"ws://127.0.0.1:{port}", origin=origin, subprotocols=protocols, proxy=None):
            pass

    try:
        join(server.url)
        for origin in ("http://other.invalid", "null", "http://127.0.0.1:1"):
            with pytest.raises(InvalidStatus, match="403"):
                join(origin)
        assert status(Host="localhost:9000")[0] == 200  # as through a forwarded port
        assert status(Host=f"other.invalid:{port}")[0] == 403
        assert status("/?websocket=elsewhere")[1]["Location"] == "./"
        assert "frame-ancestors 'none'" in status()[1]["Content-Security-Policy"]
        with pytest.raises(OSError, match="a free port"):
            Server(port=port)
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("Libero-Gaol-v0", "Libero-Goal-v0"),
        ("./missing", "no file or folder"),
        (".", "neither a recording"),
        (". --seed 1", "Leave out seed"),
        ("EBench-SoapToDish-v0 --port 70000", "from 0 to 65535"),
        ("EBench-SoapToDish-v0 --init-state 1", "Leave it out"),
    ],
)
def test_a_wrong_command_says_why(words, complaint, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["view", *words.split()]) == 1
    assert complaint in capsys.readouterr().err
