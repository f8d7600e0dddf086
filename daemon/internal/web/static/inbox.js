// The pages work without this script. It adds the theme switch, the copy buttons, marks without a reload, one press at a time, and live news.
"use strict";

const themes = ["auto", "light", "dark"];
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "auto"; // before the first paint

function offerThemes(button) {
  const name = () => (button.textContent = "Theme: " + root.dataset.theme);
  button.addEventListener("click", () => {
    root.dataset.theme = themes[(themes.indexOf(root.dataset.theme) + 1) % themes.length];
    localStorage.setItem("theme", root.dataset.theme);
    name();
  });
  name();
  button.hidden = false;
}

function offerCopy(button) {
  const name = button.textContent;
  button.addEventListener("click", async () => {
    button.textContent = await navigator.clipboard.writeText(button.dataset.copy).then(() => "Copied", () => "Not allowed");
    setTimeout(() => (button.textContent = name), 1500);
  });
  button.hidden = !navigator.clipboard;
}

// A mark is sent behind the page, so that what has been entered in the deciding form stays. If that fails, the form goes the plain way.
function offerMarks(form) {
  let sent = Promise.resolve();
  const send = async ({ id, name, value }) => {
    const body = new URLSearchParams({ [name]: value });
    const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
    if (!response?.ok) {
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
      return form.submit();
    }
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const focused = document.activeElement.id || id;
    for (const part of document.querySelectorAll("[data-marks]")) part.replaceWith(fresh.getElementById(part.id) ?? part);
    document.getElementById(focused)?.focus({ preventScroll: true });
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sent = sent.then(() => send(event.submitter));
  });
}

// A double click sends a form once, and its buttons show that it is on its way.
function sendOnce(form) {
  form.addEventListener("submit", (event) => {
    if (event.submitter?.formMethod === "dialog") return;
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = "true";
    setTimeout(() => (form.ariaBusy = null), 5000); // the person may have stopped the load, and the server takes a repeat calmly
  });
}

function offerOpening(link) {
  link.href = "#" + link.dataset.opens;
  link.addEventListener("click", () => (document.getElementById(link.dataset.opens).open = true));
}

// The server renders the page again at each piece of news. The part that is swapped holds nothing that takes focus.
function follow(address) {
  const stream = new EventSource(address);
  stream.addEventListener("end", () => {
    stream.close();
    location.reload();
  });
  // The stream tries again by itself. Until it is back, nothing may claim that the run is under way.
  const notice = document.getElementById("contact");
  stream.addEventListener("error", () => {
    notice.hidden = false;
    document.body.dataset.lost = "";
    for (const pill of document.querySelectorAll("[data-live] .pill")) pill.textContent = "NO CONTACT";
  });
  stream.addEventListener("open", () => notice.hidden || location.reload());
  stream.addEventListener("progress", async () => {
    if (!document.getElementById("live")) return;
    const reply = await fetch(location.pathname).then((response) => response.text(), () => ""); // the next news tries again
    const fresh = new DOMParser().parseFromString(reply, "text/html").getElementById("live");
    if (fresh && notice.hidden) document.getElementById("live").replaceWith(fresh);
  });
}

document.addEventListener("DOMContentLoaded", () => {
  offerThemes(document.getElementById("theme"));
  document.querySelectorAll("[data-copy]").forEach(offerCopy);
  document.querySelectorAll("[data-marking]").forEach(offerMarks);
  document.querySelectorAll("form[method=post]:not([data-marking])").forEach(sendOnce);
  document.querySelectorAll("[data-opens]").forEach(offerOpening);
  if (document.body.dataset.follow) follow(document.body.dataset.follow);
});
