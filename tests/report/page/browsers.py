"""Drivers for one tab of Chromium or Firefox that send real pointer and keyboard events."""

import base64
import itertools
import json
import re
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from websockets.sync.client import connect


class Tab:
    """Subclasses implement script evaluation, navigation, viewport resizing, and pointer and keyboard input."""

    def __init__(self):
        self.unexpected_events = []
        """Errors, console messages, dialogs and network requests. A correct report causes none."""

    def open_report(self, output_directory, width=1200, height=900):
        self.navigate("about:blank")
        self.resize_viewport(width, height)
        self.move_pointer(0, 0)
        self.open_url((output_directory / "report.html").as_uri())
        return self

    def open_url(self, url):
        self.navigate(url)
        self.wait_for_element("")

    def wait_for_element(self, selector):
        """Wait until the page's script has run and an element matches `selector`."""
        deadline = time.monotonic() + 60
        while not self.map_elements(f".ready {selector}", "true"):
            assert time.monotonic() < deadline and not self.unexpected_events, self.unexpected_events
            time.sleep(0.02)

    def map_elements(self, selector, expression):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((element) => {expression})"
        )

    def get_texts(self, selector):
        return self.map_elements(selector, "element.textContent")

    def get_text(self, selector):
        return self.get_texts(selector)[0]

    def get_table(self, selector):
        return self.map_elements(
            f"{selector} tr", "[...element.cells].map((cell) => cell.textContent.trim())"
        )

    def get_bounding_box(self, selector):
        return self.map_elements(selector, "element.getBoundingClientRect().toJSON()")[0]

    def click(self, selector, index=0):
        element = f"document.querySelectorAll({json.dumps(selector)})[{index}]"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def fill_input(self, selector, text, index=0):
        self.click(selector, index)
        self.evaluate("document.activeElement.select()")
        self.press_key("Backspace")
        self.type_text(text)

    def select_option(self, selector, label):
        """Select the option `label` by script, because neither driver can click inside an open menu."""
        index = self.get_texts(f"{selector} option").index(label)
        self.map_elements(
            selector, f"(element.selectedIndex = {index}, element.dispatchEvent(new Event('change')))"
        )

    def get_screen_position(self, position, map_index=0):
        """Scroll to the map at `map_index` and return the viewport coordinates of `position`."""
        map_element = f"document.querySelectorAll('.map')[{map_index}]"
        self.evaluate(f"{map_element}.scrollIntoView({{block: 'center'}})")
        point = self.evaluate(
            f"new DOMPoint(...{position.tolist()}).matrixTransform({map_element}.getScreenCTM()).toJSON()"
        )
        return point["x"], point["y"]

    def query_shapes_at(self, positions, shapes, expression="getComputedStyle(element).fill"):
        """Return `expression` for the element of `shapes` that covers each of `positions`, or None."""
        return self.evaluate(f"""{positions.tolist()}.map(([x, y]) => {{
            const element = [...document.querySelectorAll({json.dumps(shapes)})]
                .find((shape) => shape.isPointInFill(new DOMPoint(x, y)));
            return element ? {expression} : null;
        }})""")


class ChromiumTab(Tab):
    def __init__(self, page):
        super().__init__()
        self.page = page
        page.on("console", lambda message: self.unexpected_events.append(message.text))
        page.on("pageerror", lambda error: self.unexpected_events.append(error))
        page.on("dialog", lambda dialog: (self.unexpected_events.append(dialog.message), dialog.dismiss()))
        page.on(
            "request",
            lambda request: request.is_navigation_request() or self.unexpected_events.append(request.url),
        )
        self.evaluate, self.navigate, self.move_pointer, self.click_at = (
            page.evaluate,
            page.goto,
            page.mouse.move,
            page.mouse.click,
        )
        self.press_key, self.type_text, self.go_back = page.keyboard.press, page.keyboard.type, page.go_back
        self.reload, self.print_to_pdf = page.reload, page.pdf

    def resize_viewport(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})


class FirefoxTab(Tab):
    """A WebDriver BiDi client, because Playwright supports only its own build of Firefox."""

    def __init__(self, socket):
        super().__init__()
        self.socket, self.command_ids = socket, itertools.count()
        self.send_command("session.new", capabilities={})
        self.context = self.send_command("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "browsingContext.userPromptOpened"]
        self.send_command("session.subscribe", events=events, contexts=[self.context])

    def send_command(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.command_ids), "method": method, "params": params}))
        while (response := json.loads(self.socket.recv(timeout=120)))["type"] == "event":
            self.unexpected_events.append(response["params"])
        assert response["type"] == "success", response
        return response["result"]

    def evaluate(self, expression):
        script = f"Promise.resolve({expression}).then((value) => JSON.stringify(value ?? null))"
        response = self.send_command(
            "script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True
        )
        assert response["type"] == "success", response
        return json.loads(response["result"]["value"])

    def navigate(self, url):
        self.send_command("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def reload(self):
        self.send_command("browsingContext.reload", context=self.context, wait="complete")

    def print_to_pdf(self):
        return base64.b64decode(self.send_command("browsingContext.print", context=self.context)["data"])

    def go_back(self):
        self.send_command("browsingContext.traverseHistory", context=self.context, delta=-1)

    def resize_viewport(self, width, height):
        self.send_command(
            "browsingContext.setViewport", context=self.context, viewport={"width": width, "height": height}
        )

    def perform_actions(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send_command("input.performActions", context=self.context, actions=[source])

    def move_pointer(self, x, y):
        self.perform_actions("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}])

    def click_at(self, x, y):
        self.move_pointer(x, y)
        self.perform_actions(
            "pointer", [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        )

    def type_text(self, text):
        self.perform_actions(
            "key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        )

    def press_key(self, key):
        codes = {
            "Backspace": 3,
            "Tab": 4,
            "Enter": 6,
            "Escape": 12,
            "ArrowLeft": 18,
            "ArrowRight": 20,
            "ArrowDown": 21,
        }
        self.type_text(chr(0xE000 + codes[key]))


@contextmanager
def launch_chromium(executable, _profile_directory):
    offline_flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-pings",
    ]
    with sync_playwright() as playwright:
        yield ChromiumTab(
            playwright.chromium.launch(executable_path=executable, args=offline_flags).new_page()
        )


@contextmanager
def launch_firefox(executable, profile_directory):
    (profile_directory / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    command = [
        executable,
        "--headless",
        "--no-remote",
        "--profile",
        profile_directory,
        "--remote-debugging-port",
        "0",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(match[0] for line in process.stderr if (match := re.search(r"ws://127\S+", line)))
            with connect(f"{url}/session", proxy=None, max_size=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()
