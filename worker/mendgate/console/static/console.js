// Keys, ticks and the editor's live check. Every page works without it.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const editor = document.querySelector("textarea[data-check]");
const HOLE = '"<fill in>"';

function press(target) {
  target.closest("details")?.setAttribute("open", "");
  // An action cannot be undone, so its key only readies the button, and Enter presses it.
  if (target.matches("input, textarea, .actions button")) target.focus();
  else target.click();
  target.closest("details")?.scrollIntoView({ block: "nearest" });
  const hole = target === editor ? editor.value.indexOf(HOLE) : -1;
  if (hole >= 0) editor.setSelectionRange(hole, hole + HOLE.length);
}

function moveInList(step) {
  const rows = all("a[data-row]");
  const at = rows.findIndex((row) => row.closest("tr").contains(document.activeElement));
  rows[Math.max(at + step, 0)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape") return document.activeElement.blur();
  if (key === "Enter" && event.repeat && target.matches("button")) return event.preventDefault();
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target === editor) {
    return document.getElementById("send").click();
  }
  const typing = target.matches("input:not([type=checkbox]), textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const bound = all("[data-key]").find((element) => element.dataset.key === key);
  if (bound) press(bound);
  else if (key === "j" || key === "k") moveInList(key === "j" ? 1 : -1);
  else return;
  event.preventDefault();
});

for (const select of all("[data-live] select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}

for (const form of all("[data-bulk]")) {
  const scopes = all("[data-scope]");
  const everything = scopes[0]?.textContent;
  form.addEventListener("change", ({ target }) => {
    if (target.matches("[data-all]")) for (const box of all("[name=at]")) box.checked = target.checked;
    const ticked = all("[name=at]:checked").length;
    for (const scope of scopes) scope.textContent = ticked ? `${ticked} ticked` : everything;
  });
}

// A second click would lose to the first, and hide that the first was applied.
document.getElementById("settle")?.addEventListener("submit", (event) => {
  if (event.target.dataset.sent) event.preventDefault();
  event.target.dataset.sent = "yes";
});
window.addEventListener("pageshow", () => all("[data-sent]").forEach((f) => delete f.dataset.sent));

if (editor) {
  const findings = document.getElementById("findings");
  let timer;

  const show = (lines, passes) => {
    findings.className = passes ? "passes" : "";
    findings.replaceChildren(
      ...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
    );
  };

  const check = async () => {
    const edited = editor.value;
    const action = document.getElementById("send").value;
    const body = new URLSearchParams({ csrf: editor.form.elements.csrf.value, action, edited });
    try {
      const { errors } = await (await fetch(editor.dataset.check, { method: "POST", body })).json();
      if (edited !== editor.value) return;
      const lines = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message));
      const fine = action === "edit" ? "It passes the schema." : "It is a readable failure.";
      show(lines.length ? lines : [fine], !lines.length);
    } catch {
      show(["It could not be checked now. It will be when you send it."], false);
    }
  };

  // These buttons would drop what was typed without a word.
  const guard = () => {
    const changed = "changed" in editor.dataset || editor.value !== editor.defaultValue;
    for (const button of all("[data-unedited]")) button.disabled = changed;
    document.getElementById("undo").hidden = !changed;
  };

  guard();
  editor.addEventListener("input", () => {
    guard();
    findings.replaceChildren();
    clearTimeout(timer);
    timer = setTimeout(check, 250);
  });
}
