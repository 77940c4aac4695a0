// A record's page: answers are kept and checked as they are given, and lead to their places.

import { all, draftKey, stored } from "./forms.js";

const form = document.getElementById("settle");
const [editor, send] = [form.querySelector("[name=edited]"), document.getElementById("send")];
const paper = form.querySelector(".paper");
const answers = [...form.querySelectorAll("[name^='typed:'], [name^='pick:'], [name=edited]")];
const notes = [...form.querySelectorAll("[name=note], [name=result]")];
const isRadio = (input) => input.type === "radio";
const reveal = (element) => element.closest("details")?.setAttribute("open", "");

function isChanged(input) {
  if (isRadio(input)) return input.checked && !("first" in input.dataset);
  if (input === editor) return "changed" in input.dataset || input.value !== input.defaultValue;
  return input.value.trim() !== (input.dataset.first ?? "").trim();
}

// Only the document's own pane moves, so the reviewer's hand stays where it is.
function lead(link, pointAt = true) {
  const mark = link && document.getElementById(link.hash.slice(1));
  if (!mark) return;
  for (const old of all("mark.current")) old.classList.remove("current");
  mark.classList.toggle("current", pointAt);
  const [x, y] = [scrollX, scrollY];
  mark.scrollIntoView({ block: "center", inline: "nearest" });
  scrollTo(x, y);
}

const placeOf = (element) => element.closest(".option")?.querySelector("a");
form.addEventListener("focusin", ({ target }) => lead(placeOf(target)));
form.addEventListener("click", (event) => {
  const link = event.target.closest(".option a");
  if (!link) return;
  event.preventDefault();
  lead(link);
  const { top, bottom } = paper.getBoundingClientRect();
  if (top > innerHeight / 2 || bottom < 0) paper.parentElement.scrollIntoView();
  form.querySelector("#source .back").onclick = () => (link.focus(), false);
});
lead(form.querySelector(".option a"), false);

function tell({ errors, understood }) {
  for (const holder of all("[data-path]")) {
    const input = holder.querySelector("[name^='typed:']");
    const typed = input && isChanged(input);
    const error = typed && errors.find(({ path }) => path === holder.dataset.path);
    const said = holder.querySelector(".said");
    if (!typed && !holder.querySelector(":checked") && said.matches(".bad") && holder.matches(".doubt")) continue;
    said.textContent = error ? error.message : (understood[holder.dataset.path] ?? "");
    said.classList.toggle("bad", Boolean(error));
    if (input) input.ariaInvalid = error ? "true" : null;
  }
  const findings = document.getElementById("findings");
  const lines = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  const items = isChanged(editor) ? (lines.length ? lines : [editor.dataset.fine]) : [];
  findings.className = lines.length ? "" : "passes";
  findings.replaceChildren(...items.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
}

let [timer, latest] = [0, 0];
async function check() {
  const [body, own] = [new URLSearchParams(new FormData(form, send)), ++latest];
  const told = await fetch(form.dataset.check, { method: "POST", body })
    .then((reply) => reply.json())
    .catch(() => ({ errors: [{ message: "It could not be checked now. It will be when you send it." }], understood: {} }));
  if (own === latest) tell(told);
}

// The server refuses these buttons while there is a change, since they would ignore it.
function guard() {
  const changed = answers.some(isChanged);
  for (const button of all("[data-unedited]")) button.disabled = changed;
  for (const button of all("[data-edited]")) button.disabled = !changed;
  document.getElementById("undo").hidden = !changed;
}

function keep(inputs) {
  const kept = inputs.filter(isChanged).map(({ name, value }) => [name, value]);
  sessionStorage.setItem(draftKey(form.dataset.draft), JSON.stringify(Object.fromEntries(kept)));
}

function onInput({ target }) {
  if (target.dataset.for) {
    const day = target.value;
    target = document.getElementById(target.dataset.for);
    target.value = day;
  }
  const holder = target.closest(".doubt");
  const [other, typed] = [holder?.querySelector("[value=other]"), holder?.querySelector("[name^='typed:']")];
  if (other && target === typed) other.checked = true;
  else if (typed && isRadio(target) && target !== other) typed.value = "";
  keep([...answers, ...notes]);
  guard();
  if (!send || !(answers.includes(target) || target.name === "new_fields")) return;
  latest++;
  clearTimeout(timer);
  timer = setTimeout(check, 250);
}

if (form.dataset.draft) {
  const draft = "refused" in form.dataset ? {} : (stored(draftKey(form.dataset.draft)) ?? {});
  for (const input of [...answers, ...notes].filter(({ name }) => name in draft)) {
    if (isRadio(input)) input.checked = input.value === draft[input.name];
    else input.value = draft[input.name];
  }
  [...answers, ...notes].filter(isChanged).forEach(reveal);
  for (const helper of all("[data-for], #confirm")) helper.hidden = false;
  form.addEventListener("input", onInput);
  document.getElementById("undo").addEventListener("click", () => keep(notes));
  document.getElementById("confirm")?.addEventListener("click", () => {
    for (const holder of all(".doubt:not(:has(input:checked))")) {
      if (holder.querySelectorAll(".option b").length === 1) holder.querySelector("[type=radio]").click();
    }
  });
  guard();

  const first = (holder) => holder?.querySelector("input:checked") ?? holder?.querySelector("input, select, textarea");
  const start = first(form.querySelector("[data-path]:enabled:has(input, select, textarea), :enabled > [data-path]")) ?? editor;
  if (start) start.dataset.key = "e";

  // After a refusal, the hand goes back to what must be put right.
  const { refused } = form.dataset;
  const wrong = form.querySelector("[data-path]:has(.said.bad)");
  const pressed = { result: form.elements.result, edit: editor && isChanged(editor) && editor, correct: editor }[refused];
  const next = wrong?.querySelector("[aria-invalid]:not([value=''])") ?? first(wrong) ?? pressed;
  if (next) reveal(next), next.focus();
  else if (refused) form.querySelector("[name=checked], [data-key=e]")?.focus();
}
