// The entity picker and the time zone field of the orchestration dialogs.
(() => {
  "use strict";
  // The server takes 1,000 parameters at most, but reads one with commas as a list.
  const MOST_PARAMETERS = 500;

  document.addEventListener("input", ({ target }) => {
    if (!target.matches(".picker [type=search]")) return;
    const wanted = target.value.trim().toLowerCase();
    for (const choice of target.closest(".picker").querySelectorAll(".check")) {
      choice.hidden = !choice.textContent.toLowerCase().includes(wanted);
    }
  });

  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".picker [type=search]")) event.preventDefault();
  });

  document.addEventListener("click", ({ target }) => {
    if (!target.matches(".picker [data-tick]")) return;
    for (const box of target.closest(".picker").querySelectorAll(".check:not([hidden]) input")) {
      box.checked = target.dataset.tick === "all";
    }
  });

  document.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
    const ids = formData.getAll("entity");
    if (ids.length > MOST_PARAMETERS) formData.set("entity", ids.join(","));
  });

  document.addEventListener("htmx:afterSwap", ({ target }) => {
    const zone = target.querySelector("#time-zone");
    if (!zone) return;
    zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
    zone.list.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((name) => new Option("", name)));
  });
})();
