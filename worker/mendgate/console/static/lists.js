// A list's filters and ticks, and a job's progress.

const all = (selector) => [...document.querySelectorAll(selector)];

for (const form of all("[data-live]")) {
  form.addEventListener("change", ({ target }) => target.matches("select") && form.requestSubmit());
  // After Back, the controls must show the filters of this list, and not of the next.
  window.addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}

// Ticks are kept by record in this page's history entry, so Back finds them on the same records.
for (const form of all("[data-bulk]")) {
  const boxes = all("[name=at]");
  const scopes = all("[data-scope]");
  const everything = scopes[0]?.textContent;
  const ticked = new Set(history.state?.ticked);

  const show = () => {
    for (const box of boxes) box.checked = ticked.has(box.value);
    for (const old of all("[name=at][type=hidden]")) old.remove();
    // One that has left the page still counts, or losing the last tick would mean "all".
    const absent = [...ticked].filter((value) => !boxes.some((box) => box.value === value));
    for (const value of absent) {
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "at", value }));
    }
    for (const scope of scopes) scope.textContent = ticked.size ? `${ticked.size} ticked` : everything;
  };

  form.addEventListener("change", ({ target }) => {
    const whole = target.matches("[data-all]");
    if (whole) ticked.clear();
    for (const { value } of whole ? boxes : [target]) ticked[target.checked ? "add" : "delete"](value);
    history.replaceState({ ticked: [...ticked] }, "");
    show();
  });
  show();
}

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
