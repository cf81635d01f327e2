// What every page shares. It is loaded before the body, so that the theme is right at the first paint.
(() => {
  "use strict";
  const root = document.documentElement;
  const THEMES = ["system", "light", "dark"];
  const TOAST_MILLIS = 6000;
  root.dataset.theme = localStorage.getItem("theme") ?? "system";

  const byId = (id) => document.getElementById(id);
  const onClick = (selector, action) =>
    document.addEventListener("click", (event) => {
      const element = event.target.closest(selector);
      if (element) action(element, event);
    });

  function nameTheme() {
    document.querySelectorAll("[data-theme-switch] span").forEach((label) => (label.textContent = `Theme: ${root.dataset.theme}`));
  }

  onClick("[data-theme-switch]", () => {
    root.dataset.theme = THEMES[(THEMES.indexOf(root.dataset.theme) + 1) % THEMES.length];
    localStorage.setItem("theme", root.dataset.theme);
    nameTheme();
  });

  onClick("[data-copy]", async (button) => {
    const source = button.closest(".code").querySelector("pre");
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(source.textContent);
    } else {
      // Browsers offer the clipboard API only over HTTPS and on localhost.
      getSelection().selectAllChildren(source);
      document.execCommand("copy");
    }
    const label = button.querySelector("span");
    label.textContent = "Copied";
    setTimeout(() => (label.textContent = "Copy"), 1500);
  });

  onClick("[data-open]", (button) => byId(button.dataset.open).showModal());
  onClick("[data-close]", (button) => button.closest("dialog").close());
  onClick("[data-dismiss]", (button) => button.closest(".banner").remove());
  onClick("[data-back]", () => history.back());

  document.addEventListener("change", ({ target }) => target.closest("[data-submit-on-change]")?.requestSubmit());

  document.addEventListener("keydown", (event) => {
    const search = document.querySelector("input[type=search]");
    if (event.key === "/" && search && !event.target.closest("input:not([type=checkbox]), textarea, select, dialog")) {
      event.preventDefault();
      search.focus();
    }
  });

  function toast(text) {
    const banner = byId("toast").content.firstElementChild.cloneNode(true);
    banner.querySelector("div").textContent = text;
    byId("toasts").replaceChildren(banner);
    setTimeout(() => banner.remove(), TOAST_MILLIS);
  }

  function ask(text, { confirmTitle = "Are you sure?", confirmLabel = "Confirm" }, proceed) {
    const dialog = byId("confirm");
    dialog.querySelector("h2").textContent = confirmTitle;
    dialog.querySelector("p").textContent = text;
    dialog.querySelector("[value=yes]").textContent = confirmLabel;
    dialog.returnValue = "";
    dialog.onclose = () => dialog.returnValue === "yes" && proceed();
    dialog.showModal();
  }

  // Capturing, so that the question comes before htmx sends the form.
  let confirmed = null;
  document.addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    const asker = [submitter, form].find((element) => element?.dataset.confirm);
    if (!asker || confirmed === form) return;
    event.preventDefault();
    event.stopPropagation();
    ask(asker.dataset.confirm, asker.dataset, () => {
      confirmed = form;
      form.requestSubmit(submitter);
      confirmed = null;
    });
  }, true);

  document.addEventListener("submit", (event) => {
    if (!event.defaultPrevented && event.target.method === "post") event.submitter?.setAttribute("aria-busy", "true");
  });
  addEventListener("pageshow", () => document.querySelectorAll(".button[aria-busy]").forEach((button) => button.removeAttribute("aria-busy")));

  document.addEventListener("htmx:confirm", (event) => {
    const { question, elt, issueRequest } = event.detail;
    if (!question) return;
    event.preventDefault();
    ask(question, elt.dataset, () => issueRequest(true));
  });

  document.addEventListener("htmx:configRequest", (event) => {
    const csrf = document.querySelector("meta[name=csrf]");
    if (csrf) event.detail.headers[csrf.dataset.header] = csrf.content;
  });

  document.addEventListener("htmx:sendError", () => (byId("offline").hidden = false));
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    // A proxy or the store is away. Such an answer is not swapped in.
    byId("offline").hidden = event.detail.xhr.status < 502;
    const text = event.detail.xhr.getResponseHeader("Millrace-Toast");
    if (text) toast(decodeURIComponent(text));
  });

  // A dialog would cover the refusal of what was sent from it.
  document.addEventListener("htmx:beforeSwap", (event) => {
    const slot = document.querySelector("dialog[open] [data-refusal]");
    if (slot && event.detail.target.id === "toasts") event.detail.target = slot;
  });

  const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
  document.addEventListener("htmx:load", ({ target }) => {
    target.querySelectorAll("time[datetime]:empty").forEach((time) => (time.textContent = TIME.format(new Date(time.dateTime))));
    if (target.matches("dialog[data-show]")) target.showModal();
  });

  document.addEventListener("DOMContentLoaded", () => {
    nameTheme();
    // On a narrow screen these scroll sideways.
    document.querySelectorAll(":is(.tabs, .nav) > [aria-current]").forEach((link) => (link.parentElement.scrollLeft = link.offsetLeft - 96));
    const flash = byId("toasts").dataset.flash;
    if (flash) toast(flash);
  });
})();
