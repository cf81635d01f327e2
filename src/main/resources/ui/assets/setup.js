// The set-up forms. They are sent as JSON, which no limit on parameters or parts applies to, and stay in the page while
// the server answers, so that a refusal loses nothing and no password ever comes back.
//
//   data-group="x"    its controls make the object x        data-list="x"   its children make the array x
//   data-many="x"     a checkbox whose value joins array x  data-file="x"   a file input; x is its content in Base64
//   data-when="x:a b" shown while the control x, in the nearest data-scope that has one, is a or b
//   data-send="q"     sends the form with the query q       data-add="x"    appends the template new-x to the list x
(() => {
  "use strict";
  const LARGEST_FILE = 1 << 20;
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const on = (type, selector, action) =>
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) action(element, event);
    });

  const files = new WeakMap();
  const reading = new Set();

  function collect(parent, into) {
    for (const element of parent.children) {
      const { group, list, many, file } = element.dataset;
      if (element.disabled) continue;
      if (group) collect(element, (into[group] ??= {}));
      else if (list) into[list] = [...element.children].map((item) => collect(item, {}));
      else if (many) element.checked && (into[many] ??= []).push(element.value);
      else if (file) into[file] = files.get(element) ?? "";
      else if (!element.matches("input, select, textarea")) collect(element, into);
      else if (element.type === "checkbox") into[element.name] = element.checked;
      else if (element.type !== "radio" || element.checked) into[element.name] = element.value;
    }
    return into;
  }

  htmx.defineExtension("json", {
    onEvent(name, { detail }) {
      if (name !== "htmx:configRequest" || detail.verb !== "post") return;
      detail.headers["Content-Type"] = "application/json";
      if (detail.elt.dataset.query) detail.path += `?${detail.elt.dataset.query}`;
    },
    encodeParameters: (xhr, parameters, element) => JSON.stringify(collect(element.closest("form"), {})),
  });

  function send(form, query = "") {
    form.dataset.query = query;
    form.requestSubmit();
    delete form.dataset.query;
  }
  on("click", "[data-send]", (button) => send(button.closest("form"), button.dataset.send));

  on("change", "[data-file]", (input) => {
    const [file] = input.files;
    files.delete(input);
    input.setCustomValidity(!file ? "" : file.size === 0 ? "This file is empty." : file.size > LARGEST_FILE ? "This file is larger than 1 MiB." : "");
    if (!file || !input.reportValidity()) return;
    const reader = new FileReader();
    reader.onload = () => files.set(input, reader.result.slice(reader.result.lastIndexOf(",") + 1));
    const read = new Promise((done) => (reader.onloadend = done)).then(() => reading.delete(read));
    reading.add(read);
    reader.readAsDataURL(file);
  });

  // A form that is sent while its file is still being read waits for it.
  document.addEventListener("submit", (event) => {
    if (reading.size === 0) return;
    event.preventDefault();
    event.stopPropagation();
    const { query } = event.target.dataset;
    Promise.all(reading).then(() => send(event.target, query));
  }, true);

  function valueOf(name, from) {
    const scope = from.parentElement.closest("[data-scope], form");
    const controls = all(`[name="${name}"]`, scope);
    if (controls.length === 0) return scope.matches("form") ? "" : valueOf(name, scope);
    const control = controls.find((each) => each.checked) ?? controls[0];
    return control.type === "checkbox" ? String(control.checked) : (control.selectedOptions?.[0].dataset.means ?? control.value);
  }

  // A hidden fieldset is left out of the form. A single setting is always sent, so it stays in sight while it is set.
  function reveal() {
    for (const part of all("[data-when]")) {
      const [name, values] = part.dataset.when.split(":");
      const applies = values.split(" ").includes(valueOf(name, part));
      if (part.matches("fieldset")) part.hidden = part.disabled = !applies;
      else part.hidden = !applies && part.querySelector("input, select").value === "";
    }
  }
  on("change", "form:not([data-browser])", reveal);
  addEventListener("pageshow", reveal);
  reveal();

  on("change", "[name=kind]", ({ form, dataset }) => {
    form.elements.port.placeholder = dataset.port;
    form.elements.url.placeholder = dataset.url;
  });

  const announce = (list) => list.dispatchEvent(new Event("input", { bubbles: true }));

  on("click", "[data-add]", ({ dataset: { add } }) => {
    const list = document.querySelector(`[data-list=${add}]`);
    list.append(document.getElementById(`new-${add}`).content.firstElementChild.cloneNode(true));
    reveal();
    list.lastElementChild.querySelector("select, input:not([type=checkbox])").focus();
  });

  on("click", "[data-remove]", (button) => {
    const list = button.closest("[data-list]");
    button.closest("[data-list] > *").remove();
    document.querySelector(`[data-add=${list.dataset.list}]`).focus();
    announce(list);
  });

  on("click", "[data-recheck]", (button) => htmx.trigger(button.dataset.recheck || button.parentElement.closest("[hx-get]"), "recheck"));

  // The editor is left without a question only by its own buttons, and so not by a tab or by a login that has expired.
  let unsaved = false;
  on("input", ".editor", () => (unsaved = true));
  on("click", ".editor .form-actions a", () => (unsaved = false));
  on("htmx:beforeOnLoad", ".editor", (form, { detail: { xhr } }) => {
    if (xhr.status < 300 && xhr.getResponseHeader("HX-Redirect")) unsaved = false;
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  // The object browser. All tables are in the page, so that searching asks nothing of the source.
  const browser = document.querySelector("[data-browser]");
  const boxes = (selector = "") => all(`.object${selector} [data-many]:enabled`, browser);
  const ticked = new Set();

  function search() {
    const words = (browser.querySelector("[type=search]")?.value ?? "").toLowerCase().split(/\s+/);
    const rows = all(".object", browser);
    for (const row of rows) row.hidden = !words.every((word) => row.dataset.name.toLowerCase().includes(word));
    const none = browser.querySelector("[data-none]");
    if (none) none.hidden = rows.length === 0 || rows.some((row) => !row.hidden);
    count();
  }

  function count() {
    const master = browser.querySelector("[data-all]");
    if (!master) return;
    const every = boxes();
    const shown = boxes(":not([hidden])");
    const chosen = every.filter((box) => box.checked).length;
    const chosenShown = shown.filter((box) => box.checked).length;
    master.checked = chosenShown > 0 && chosenShown === shown.length;
    master.indeterminate = chosenShown > 0 && !master.checked;
    master.nextElementSibling.textContent = shown.length < every.length ? `Select all ${shown.length.toLocaleString("en")} found` : "Select all";
    browser.querySelector("[data-count]").textContent = `${chosen.toLocaleString("en")} of ${every.length.toLocaleString("en")} selected`;
  }

  on("input", "[data-browser] [type=search]", search);
  on("keydown", "[data-browser] [type=search]", (input, event) => event.key === "Enter" && event.preventDefault());
  on("change", "[data-all], .object [data-many]", (changed) => {
    for (const box of changed.matches("[data-all]") ? boxes(":not([hidden])") : [changed]) {
      box.checked = changed.checked;
      if (box.checked) ticked.add(box.value);
      else ticked.delete(box.value);
    }
    count();
  });

  document.addEventListener("htmx:afterSwap", ({ detail: { target, requestConfig } }) => {
    if (target.id === "objects") {
      boxes().forEach((box) => (box.checked = ticked.has(box.value)));
      search();
    } else if (target.id === "outcome" && !target.querySelector("dialog")) {
      target.focus();
    } else if (requestConfig?.triggeringEvent?.type === "recheck") {
      target.querySelector("details").open = true;
      target.querySelector("[data-recheck]").focus();
    }
  });
})();
