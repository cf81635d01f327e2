// Live pages. A fresh page is merged into the one that is shown, so that focus, ticks and selected text survive.
(() => {
  "use strict";

  function mergeAttributes(old, fresh) {
    for (const { name } of [...old.attributes]) {
      if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
  }

  // Children are paired by id, and those without one by their order and kind.
  function mergeChildren(old, fresh) {
    const wanted = [...fresh.childNodes].filter((node) => node.nodeType === Node.ELEMENT_NODE || node.data.trim());
    const known = [...old.childNodes].filter((node) => node.nodeType === Node.ELEMENT_NODE || node.data.trim());
    const pairs = wanted.map((node) => {
      const at = known.findIndex((other) => other.nodeName === node.nodeName && other.id === node.id);
      return [node, at < 0 ? null : known.splice(at, 1)[0]];
    });
    // A row may have been ticked after this refresh had left.
    known.filter((node) => !node.matches?.("tr:has(:checked)")).forEach((node) => node.remove());
    let previous = null;
    for (const [node, twin] of pairs) {
      const placed = twin ?? node;
      if (!twin || previous?.compareDocumentPosition(twin) & Node.DOCUMENT_POSITION_PRECEDING) {
        previous ? previous.after(placed) : old.prepend(placed);
      }
      if (twin) merge(twin, node);
      previous = placed;
    }
  }

  function merge(old, fresh) {
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
    } else if (!("keep" in old.dataset) && !(old.dateTime && old.dateTime === fresh.dateTime)) {
      mergeAttributes(old, fresh);
      mergeChildren(old, fresh);
    }
  }

  htmx.defineExtension("merge", {
    handleSwap(style, target, fragment) {
      if (style !== "merge") return false;
      if (fragment.firstElementChild) merge(target, fragment.firstElementChild);
      return [target];
    },
  });

  const refresh = () => htmx.trigger(document.body, "refresh");
  document.addEventListener("visibilitychange", refresh);
  document.addEventListener("htmx:beforeRequest", (event) => {
    const resting = document.hidden || document.getElementById("paused")?.checked;
    if (event.target.id === "refresher" && resting) event.preventDefault();
  });

  const boxes = () => [...document.querySelectorAll(".entities [name=entity]")];
  const tickAll = (ticked) => boxes().forEach((box) => (box.checked = ticked));

  document.addEventListener("htmx:configRequest", ({ target, detail }) => {
    if (target.id === "refresher") boxes().filter((box) => box.checked).forEach((box) => detail.formData.append("entity", box.value));
  });

  // The search lives in the address, which is what a refresh asks for.
  document.addEventListener("input", ({ target }) => {
    const form = target.closest("[data-filter]");
    if (!form) return;
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `?${query}`);
    tickAll(false);
    countTicks();
    refresh();
  });

  function countTicks() {
    const all = document.getElementById("tick-all");
    if (!all) return;
    const ticked = boxes().filter((box) => box.checked).length;
    all.checked = ticked > 0 && ticked === boxes().length;
    all.indeterminate = ticked > 0 && !all.checked;
    document.getElementById("ticked").textContent = ticked ? `${ticked} selected` : "";
  }

  document.addEventListener("htmx:load", countTicks);
  document.addEventListener("change", ({ target }) => {
    if (target.id === "tick-all") tickAll(target.checked);
    countTicks();
  });

  document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
    if (detail.xhr.status === 204) target.closest("#dialog-slot dialog")?.close();
  });
})();
