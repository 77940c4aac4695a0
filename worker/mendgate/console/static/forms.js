// Forms that act: one click is one action, typed text is kept, and an edit is checked as it goes.

const all = (selector) => [...document.querySelectorAll(selector)];
const stored = (key) => JSON.parse(sessionStorage.getItem(key));
const draftKey = (key) => `draft ${document.body.dataset.person} ${key}`;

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

const isTyped = (field) =>
  field.name === "edited"
    ? "changed" in field.dataset || field.value !== field.defaultValue
    : field.value !== "";

for (const holder of all("[data-draft], [data-kept]")) {
  const key = draftKey(holder.dataset.draft ?? holder.dataset.kept);
  const fields = [...holder.querySelectorAll("[name=edited], [name=result], [name=note]")];
  const draft = stored(key) ?? {};
  for (const field of fields.filter((field) => field.name in draft && !isTyped(field))) {
    field.value = draft[field.name];
    field.hidden = holder.hidden = false;
    field.closest("details")?.setAttribute("open", "");
  }
  const keep = (kept) => {
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(kept.map((f) => [f.name, f.value]))));
  };
  holder.addEventListener("input", () => keep(fields.filter(isTyped)));
  holder.querySelector("#undo")?.addEventListener("click", () => {
    keep(fields.filter((field) => isTyped(field) && field.name !== "edited"));
  });
}

for (const editor of all("textarea[data-check]")) {
  const findings = document.getElementById("findings");
  const { csrf, new_fields: newFields } = editor.form.elements;
  let timer;

  const show = (lines, passes) => {
    findings.className = passes ? "passes" : "";
    findings.replaceChildren(
      ...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
    );
  };

  const check = async () => {
    const edited = editor.value;
    const body = new URLSearchParams({ csrf: csrf.value, edited });
    body.set("action", document.getElementById("send").value);
    if (newFields.checked) body.set("new_fields", "yes");
    try {
      const { errors } = await (await fetch(editor.dataset.check, { method: "POST", body })).json();
      if (edited !== editor.value) return;
      const lines = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message));
      show(lines.length ? lines : [editor.dataset.fine], !lines.length);
    } catch {
      show(["It could not be checked now. It will be when you send it."], false);
    }
  };

  // The server refuses these buttons while there is an edit, since they would ignore it.
  const guard = () => {
    for (const button of all("[data-unedited]")) button.disabled = isTyped(editor);
    document.getElementById("undo").hidden = !isTyped(editor);
  };

  guard();
  for (const field of [editor, newFields]) {
    field.addEventListener("input", () => {
      guard();
      findings.replaceChildren();
      clearTimeout(timer);
      timer = setTimeout(check, 250);
    });
  }
}
