// Forms that act: one click is one action, and typed text is kept.

export const all = (selector) => [...document.querySelectorAll(selector)];
export const stored = (key) => JSON.parse(sessionStorage.getItem(key));
export const draftKey = (key) => `draft ${document.body.dataset.person} ${key}`;

// frame.css keeps a new page's buttons from the pointer for a moment, since the second half of a
// double click would land on them. That need not last once it is clear that none is under way.
const click = stored("click");
const ready = () => document.body.classList.add("ready");
if (!click || Date.now() - click.time > 5000) ready();
document.addEventListener("pointermove", ({ screenX, screenY }) => {
  if (click && Math.hypot(screenX - click.x, screenY - click.y) > 20) ready();
});
document.addEventListener("click", ({ detail, screenX: x, screenY: y }) => {
  if (detail) sessionStorage.setItem("click", JSON.stringify({ x, y, time: Date.now() }));
});

for (const form of all("main form[method=post]")) {
  form.addEventListener("submit", (event) => {
    if (Date.now() - form.dataset.sent < 5000) event.preventDefault();
    else form.dataset.sent = Date.now();
  });
  window.addEventListener("pageshow", () => delete form.dataset.sent);
}

// Typed text stays in this tab until its record is resolved or its person signs out.
for (const done of all("[data-forget]")) sessionStorage.removeItem(draftKey(done.dataset.forget));
for (const form of all("[data-sign-out]")) form.addEventListener("submit", () => sessionStorage.clear());

for (const holder of all("[data-kept]")) {
  const draft = stored(draftKey(holder.dataset.kept)) ?? {};
  const typed = Object.entries(draft).filter(([name]) => name.startsWith("typed:"));
  draft.fields = typed.map(([name, text]) => `${name.slice("typed:/".length)}: ${text}`).join("\n");
  for (const field of holder.querySelectorAll("textarea")) {
    field.value ||= draft[field.name] ?? "";
    if (field.value) field.hidden = holder.hidden = false;
  }
}

// This makes the answer to a form a plain page in the history, so Back need not send it again.
if ("posted" in document.body.dataset) history.replaceState(null, "", location.href);
