"""Drives one browser tab, keeping the test's players connected while it waits."""
import time

from harness import Client, wait_for

# Notes each change of an element's text with the time, so that no test depends on polling in time.
RECORDER = """
window.seen = [];
new MutationObserver(() => {
    for (const id of ["verdict", "team-score", "distance", "announcer", "status", "card"]) {
        const text = document.getElementById(id)?.textContent;
        if (text && text !== seen.findLast((entry) => entry.id === id)?.text) {
            seen.push({id, text, at_s: Date.now() / 1000});
        }
    }
}).observe(document, {subtree: true, childList: true, characterData: true});
window.framesAsked = 0;
const request = requestAnimationFrame;
window.requestAnimationFrame = (callback) => (framesAsked++, request(callback));
window.letFramesPass = async (count) => {
    while (count--) await new Promise((resolve) => request(resolve));
};
"""


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.command("Page.addScriptToEvaluateOnNewDocument", source=RECORDER)
        self.resize(1000, 600)

    def command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)

    def resize(self, width, height):
        self.command("Emulation.setDeviceMetricsOverride", width=width, height=height,
                     deviceScaleFactor=1, mobile=False)

    def reduce_motion(self):
        self.command("Emulation.setEmulatedMedia",
                     features=[{"name": "prefers-reduced-motion", "value": "reduce"}])

    def open(self, host, path):
        self.driver.get(f"http://{host}{path}")

    def watch(self, host, player, query=""):
        self.open(host, f"/watch/{player.joined['watch_code']}{query}")
        self.wait(lambda: "·" in self.driver.title, "the room to show")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        """The text of each match that a viewer can see."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter((e) => e.checkVisibility()).map((e) => e.textContent)", selector)

    def wait(self, condition, what):
        def check():
            for client in Client.live:
                client.service()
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

    def picture(self):
        return self.run("return document.getElementById('picture').toDataURL()")

    def scrub(self, share):
        self.run("const bar = document.getElementById('scrubber');"
                 "bar.value = bar.max * arguments[0]; bar.dispatchEvent(new Event('input'))", share)
