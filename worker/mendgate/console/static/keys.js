// Keyboard shortcuts. Like the other scripts, it only adds to pages that work without it.

const SHORTCUTS = "12345jk/?utarxsen";
const TYPING_MS = 2000;

const all = (selector) => [...document.querySelectorAll(selector)];
const acts = (element) => element.matches("form[method=post] :is(button, [type=checkbox])");
let typedAt = -Infinity;
let readied = null;

function press(target) {
  target.closest("details")?.setAttribute("open", "");
  // An action cannot be undone, so its key only readies the button, and Enter presses it.
  if (acts(target) || target.matches("input, select, textarea")) target.focus();
  else target.click();
  if (acts(target)) readied = target;
}

function moveInList(step) {
  const rows = all("a[data-row]");
  const at = rows.findIndex((row) => row.closest("tr").contains(document.activeElement));
  rows[Math.max(at + step, 0)]?.focus();
}

document.addEventListener("focusout", () => (readied = null), true);

document.addEventListener("keydown", (event) => {
  const { key, target, timeStamp } = event;
  if (key === "Escape") {
    typedAt = -Infinity;
    return target.blur();
  }
  if (key === "Enter" && event.repeat && target.matches("button")) return event.preventDefault();
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.closest("#settle")) {
    // No key calls a tool, so only a button that sends a value is marked.
    event.preventDefault();
    return event.repeat || document.querySelector("[data-quick]")?.click();
  }
  const inField = target.matches("input:not([type=checkbox], [type=radio]), textarea, select");
  if (inField || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Tab") typedAt = -Infinity;
  if ([...key].length > 1 && !["Backspace", "Dead", "Process"].includes(key)) return;

  // Words that were meant for the note must do nothing, although some of their letters are keys.
  const typing = timeStamp - typedAt < TYPING_MS;
  if (key === " " && !typing && target !== readied) return;
  if (acts(target)) target.blur();
  if (typing || !SHORTCUTS.includes(key)) {
    typedAt = timeStamp;
    return event.preventDefault();
  }
  const bound = all("[data-key]").find((element) => element.dataset.key === key);
  if (bound) press(bound);
  else if (key === "j" || key === "k") moveInList(key === "j" ? 1 : -1);
  event.preventDefault();
});
