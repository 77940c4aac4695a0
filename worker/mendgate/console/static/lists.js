// A list's filters and ticks, and a job's progress.

const all = (selector) => [...document.querySelectorAll(selector)];

for (const form of all("[data-live]")) {
  form.addEventListener("change", ({ target }) => target.matches("select") && form.requestSubmit());
  // After Back, the controls must show the filters of this list, and not of the next.
  window.addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}

// Ticks are kept by record, for each list of this tab, so they last through paging and Back.
async function keepTicks(form) {
  const key = `ticks ${document.body.dataset.person} ${form.dataset.bulk}`;
  const ticked = new Set(JSON.parse(sessionStorage.getItem(key)));
  const [boxes, scopes, notice] = [all("[name=at]"), all("[data-scope]"), form.querySelector("#ticks")];
  const everything = scopes[0].textContent;
  const elsewhere = () => [...ticked].filter((value) => !boxes.some((box) => box.value === value));

  const show = (closed = 0) => {
    sessionStorage.setItem(key, JSON.stringify([...ticked]));
    for (const box of boxes) box.checked = ticked.has(box.value);
    form.querySelector("[data-all]").checked = boxes.every((box) => box.checked);
    for (const old of all("[name=at][type=hidden]")) old.remove();
    for (const value of elsewhere()) {
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "at", value }));
    }
    for (const scope of scopes) scope.textContent = ticked.size ? `${ticked.size} ticked` : everything;
    const said = [
      elsewhere().length && `Ticked on other pages: ${elsewhere().length}.`,
      closed && `Closed since you ticked them, and now unticked: ${closed}.`,
    ].filter(Boolean);
    notice.firstChild.textContent = said.join(" ");
    notice.hidden = !said.length;
    notice.lastChild.hidden = !ticked.size;
  };

  form.addEventListener("change", ({ target }) => {
    const changed = target.matches("[data-all]") ? boxes : [target];
    for (const { value } of changed) ticked[target.checked ? "add" : "delete"](value);
    show();
  });
  notice.lastChild.addEventListener("click", () => {
    ticked.clear();
    show();
  });
  show();

  const unseen = elsewhere();
  if (!unseen.length) return;
  const address = new URL(form.dataset.bulk, location);
  for (const value of unseen) address.searchParams.append("at", value);
  const open = await fetch(address).then((reply) => reply.json()).catch(() => unseen);
  show(unseen.filter((value) => !open.includes(value) && ticked.delete(value)).length);
}

all("[data-bulk]:has(table)").forEach(keepTicks);

// Only the figures are replaced, since a reload would take the focus off Stop.
async function follow(address) {
  try {
    const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
    if (!page.querySelector("[data-poll]")) return location.replace(address);
    for (const id of ["trouble", "count", "outcomes"]) {
      const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
      if (!old.isEqualNode(fresh)) old.replaceChildren(...fresh.childNodes);
    }
  } catch {
    document.getElementById("count").textContent = "The console does not answer";
  }
  setTimeout(follow, 700, address);
}

for (const card of all("[data-poll]")) setTimeout(follow, 300, card.dataset.poll);
