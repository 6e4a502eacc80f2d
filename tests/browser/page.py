"""Drives one browser tab, keeping the test's players connected while it waits."""
import base64
import json
import time

from harness import Client, wait_for

# Notes each change of an element's text with the time, so that no test depends on polling in time.
RECORDER = """
window.seen = [];
new MutationObserver(() => {
    for (const id of "verdict team-score distance announcer status card trouble".split(" ")) {
        const text = document.getElementById(id)?.textContent;
        if (text && text !== seen.findLast((entry) => entry.id === id)?.text) {
            seen.push({id, text, at_s: Date.now() / 1000});
        }
    }
}).observe(document, {subtree: true, childList: true, characterData: true});
window.framesAsked = 0;
window.framesBegun_s = [];
const request = requestAnimationFrame;
window.requestAnimationFrame = (callback) => {
    framesAsked++;
    return request((ms) => (framesBegun_s.push(Date.now() / 1000), callback(ms)));
};
window.letFramesPass = async (count) => {
    while (count--) await new Promise((resolve) => request(resolve));
};
addEventListener("securitypolicyviolation", (event) => console.error(event.violatedDirective));
"""
CROPPED = """
return [...document.querySelectorAll(arguments[0])].filter((part) => {
    const box = part.getBoundingClientRect();
    const frames = [new DOMRect(0, 0, innerWidth, innerHeight)];
    for (let outer = part; (outer = outer.parentElement); ) {
        const clips = getComputedStyle(outer).overflow !== "visible";
        if (clips) frames.push(outer.getBoundingClientRect());
    }
    return !box.width || frames.some((frame) => box.left < frame.left - 1 || box.top < frame.top - 1
        || box.right > frame.right + 1 || box.bottom > frame.bottom + 1);
}).map((part) => part.textContent);
"""
# WebDriver's codes for keys that type nothing.
ENTER, LEFT, UP, RIGHT, DOWN = "\ue007", "\ue012", "\ue013", "\ue014", "\ue015"


class Page:
    """A tab, with storage and connections of its own unless it is opened `beside` another."""

    def __init__(self, browser, beside=None, kind="tab"):
        self.browser = browser
        self.user = beside.user if beside else browser.command("browser.createUserContext")
        self.context = browser.command("browsingContext.create", type=kind, **self.user)["context"]
        self.preload(RECORDER)
        self.resize(1000, 600)

    def close(self):
        """Closes the tabs beside it too."""
        self.browser.command("browser.removeUserContext", **self.user)

    def command(self, method, **parameters):
        return self.browser.command(method, context=self.context, **parameters)

    def preload(self, script):
        """Runs it in each later document, before the document's own scripts."""
        self.browser.command("script.addPreloadScript", contexts=[self.context],
                             functionDeclaration=f"() => {{{script}}}")

    def resize(self, width, height, density=1):
        self.command("browsingContext.setViewport", viewport={"width": width, "height": height},
                     devicePixelRatio=density)

    def bring_forward(self):
        self.command("browsingContext.activate")

    def open(self, host, path):
        self.command("browsingContext.navigate", url=f"http://{host}{path}", wait="complete")

    def reload(self):
        self.command("browsingContext.reload", wait="complete")

    def back(self):
        self.command("browsingContext.traverseHistory", delta=-1)

    def watch(self, host, player, query=""):
        self.open(host, f"/watch/{player.joined['watch_code']}{query}")
        self.wait(lambda: "·" in self.run("return document.title"), "the room to show")

    def run(self, script, *arguments):
        """Runs the body of an async function. Its `arguments` and its result are JSON."""
        call = f"(async function () {{{script}}})(...{json.dumps(arguments)})"
        answer = self.browser.command(
            "script.evaluate", target={"context": self.context}, awaitPromise=True,
            expression=f"{call}.then((result) => JSON.stringify(result ?? null))")
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def get(self, selector, name):
        """A property of the first match, such as `href`."""
        return self.run("return document.querySelector(arguments[0])[arguments[1]]", selector, name)

    def box(self, selector):
        """The first match's place in the viewport: x, y, width, height, right and bottom."""
        return self.run("return document.querySelector(arguments[0]).getBoundingClientRect()",
                        selector)

    def act(self, kind, actions, **source):
        self.command("input.performActions",
                     actions=[{"type": kind, "id": kind, "actions": actions, **source}])

    def drag(self, *points, pointer="mouse", step_ms=0):
        """Presses at the first (x, y), and lets go at the last. `pointer` may be "touch"."""
        first, *rest = [{"type": "pointerMove", "x": round(x), "y": round(y), "duration": step_ms}
                        for x, y in points]
        actions = [{**first, "duration": 0}, {"type": "pointerDown", "button": 0}, *rest,
                   {"type": "pointerUp", "button": 0}]
        self.act("pointer", actions, id=pointer, parameters={"pointerType": pointer})

    def click(self, selector, pointer="mouse"):
        self.run("document.querySelector(arguments[0]).scrollIntoView({block: 'nearest'})",
                 selector)
        box = self.box(selector)
        self.drag((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2), pointer=pointer)

    def press(self, keys):
        self.act("key", [{"type": way, "value": key} for key in keys
                         for way in ("keyDown", "keyUp")])

    def type(self, selector, keys):
        """Replaces the text of a box."""
        self.run("const box = document.querySelector(arguments[0]); box.value = ''; box.focus()",
                 selector)
        self.press(keys)

    def choose(self, selector, value):
        self.run("const list = document.querySelector(arguments[0]); list.value = arguments[1];"
                 "list.dispatchEvent(new Event('change', {bubbles: true}))", selector, value)

    def follow(self, action, to=""):
        """Does something that leads to another address, and waits until that has loaded."""
        def address():
            return self.browser.command("browsingContext.getTree",
                                        root=self.context)["contexts"][0]["url"]
        before = address()
        action()
        self.wait(lambda: before != (now := address()) and to in now, "another address")
        self.wait(lambda: self.run("return document.readyState") == "complete", "the page to load")

    def screenshot(self):
        """A PNG file's bytes."""
        return base64.b64decode(self.command("browsingContext.captureScreenshot")["data"])

    def texts(self, selector):
        """The text of each match that a viewer can see."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter((e) => e.checkVisibility()).map((e) => e.textContent)", selector)

    def cropped(self, selector):
        """The text of each match that a viewer cannot see whole without scrolling."""
        assert self.run("return document.querySelector(arguments[0]) !== null", selector)
        return self.run(CROPPED, selector)

    def hurry(self, factor):
        """Makes later documents' timeouts and intervals this many times shorter."""
        self.preload("for (const name of ['setTimeout', 'setInterval']) {"
                     "    const set = window[name];"
                     f"   window[name] = (callback, ms) => set(callback, ms / {factor});"
                     "}")

    def wait(self, condition, what):
        def check():
            Client.service_all()
            time.sleep(0.04)
            return condition()
        return wait_for(check, what)

    def wait_text(self, selector, wanted):
        self.wait(lambda: any(wanted in text for text in self.texts(selector)),
                  f"{wanted!r} in {selector}")

    def history(self, element_id):
        return [entry for entry in self.run("return seen") if entry["id"] == element_id]

    def wait_first(self, element_id):
        """The first text that an element had, even if it has gone since."""
        return self.wait(lambda: self.history(element_id), f"#{element_id}")[0]

    def wait_seen(self, element_id, wanted):
        """Like wait_text, for a text that goes away by itself."""
        self.wait(lambda: any(wanted in entry["text"] for entry in self.history(element_id)),
                  f"{wanted!r} in #{element_id}")

    def picture(self):
        return self.run("return document.getElementById('picture').toDataURL()")

    def scrub(self, share):
        self.run("const bar = document.getElementById('scrubber');"
                 "bar.value = bar.max * arguments[0]; bar.dispatchEvent(new Event('input'))", share)
