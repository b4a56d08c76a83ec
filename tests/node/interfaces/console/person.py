"""Someone at the console, who uses either only the mouse or only the keyboard.

Text is typed either way. After each step the page has to fit its width, and hold no element that
came from `MARKUP`, which the tests put into what peers write.
"""

from playwright.sync_api import expect

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"
WIDTHS = {"desktop": 1280, "phone": 360}
_MOST_TABS = 400

# The key that brings the focus nearer to the element, or nothing once it is there.
_NEXT_KEY = """(target) => {
    if (!target.isConnected) return "gone";
    const at = document.activeElement;
    if (at === target) return null;
    if (at.type === "radio" && at.name === target.name) return "ArrowDown";
    const isEarlier = at.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING;
    return isEarlier ? "Shift+Tab" : "Tab";
}"""
_FAULTS = """() => [
    document.documentElement.scrollWidth > innerWidth && "the page is too wide",
    [...document.querySelectorAll("dialog .body, .panel, .toast")]
        .filter((each) => each.scrollWidth > each.clientWidth + 1)
        .map((each) => `${each.className} is too wide`),
    document.querySelector("body :is(script, b, i, [onerror], [href^=java])") && "markup got in",
    window.ran && "a script ran",
].flat().filter(Boolean)"""


class Person:
    def __init__(self, page, device):
        self.page, self.device = page, device

    def sees(self, *texts, within="main"):
        for text in texts:
            expect(self.page.locator(within)).to_contain_text(text)
        assert self.page.evaluate(_FAULTS) == []

    def sees_no(self, text, within="body"):
        expect(self.page.locator(within)).not_to_contain_text(text)

    def is_told(self, *texts):
        self.sees(*texts, within=".toasts")

    def counts(self, selector, number):
        expect(self.page.locator(selector)).to_have_count(number)

    def waits(self):
        self.counts("main [aria-busy]", 0)

    def uses(self, target, key="Enter"):
        self.waits()
        expect(target).to_be_enabled()
        if self.device == "mouse":
            self.page.mouse.move(0, 0)
            target.click()
        else:
            self.reaches(target)
            self.page.keyboard.press(key)

    def reaches(self, target):
        self.page.keyboard.press("Shift")  # A pause, as far as the guard on repeats can tell.
        element = target.element_handle()  # It is several times as quick to ask as a locator.
        for _ in range(_MOST_TABS):
            if not (key := element.evaluate(_NEXT_KEY)):
                return
            if key == "gone":
                element = target.element_handle()
            else:
                self.page.keyboard.press(key)
        raise AssertionError(f"the keyboard does not reach {target}")

    def presses(self, name, within="main"):
        self.uses(self.page.locator(within).get_by_role("button", name=name, exact=True))

    def follows(self, name, within="main"):
        self.uses(self.page.locator(within).get_by_role("link", name=name).first)

    def goes_to(self, view, queue=None):
        self.follows(view, within=".sidebar")
        expect(self.page.locator("h1")).to_have_text(view)
        if queue:
            self.follows(queue, within=".tabs")
            expect(self.page.locator(".tabs [aria-current]")).to_contain_text(queue)

    def opens(self, text):
        """Opens the row of Beliefs that has this text."""
        self.uses(self.page.locator("tr", has_text=text).first.get_by_role("link"))
        expect(self.page.locator("h1")).to_have_text("Why")

    def field(self, label):
        scope = self.page.locator("dialog" if self.page.locator("dialog").count() else "body")
        labelled = scope.locator("label").filter(has=self.page.get_by_text(label, exact=True))
        found = labelled.locator("input, select, textarea").or_(
            scope.locator(f"[aria-label='{label}']")
        )
        return found.locator("visible=true")

    def types(self, label, text):
        self.uses(self.field(label), key="Control+a")
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(text) if text else self.page.keyboard.press("Delete")

    def ticks(self, text, within="dialog"):
        """A box or a radio button, by a part of its label."""
        self.uses(self.page.locator(within).get_by_label(text), key="Space")

    def selects(self, text):
        """Ticks the item of a queue that has this text, which is below the cursor."""
        self.waits()
        in_hand = self.page.locator(".checklist [aria-current]")
        for _ in range(self.page.locator(".checklist li").count() * (self.device == "keyboard")):
            if text in in_hand.inner_text():
                break
            self.page.keyboard.press("ArrowDown")
        self.ticks(text, within=".checklist")

    def chooses(self, label, option):
        if self.device == "mouse":
            self.field(label).select_option(label=option)
        else:
            self.reaches(self.field(label))
            self.page.keyboard.type(option[:4])

    def opens_dialog(self, name, within="main"):
        self.presses(name, within)
        self.counts("dialog[open]", 1)

    def submits(self):
        self.sees(within="dialog")
        self.uses(self.page.locator("dialog [type=submit]"))

    def confirms(self):
        self.submits()
        self.counts("dialog", 0)

    def undoes(self):
        self.presses("Undo", within=".toasts")
        self.is_told("Undone")

    def scroll(self):
        return self.page.evaluate("() => scrollY")
