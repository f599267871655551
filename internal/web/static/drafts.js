// Keeps what is typed on a run's page for as long as the tab is open: through a reload, another form's button, an error or a sign-in.
"use strict";

const draftKey = (box) => `${box.form.getAttribute("action")} ${box.form.id} ${box.name}`;

function restoreDrafts(within) {
  for (const box of within.querySelectorAll("textarea")) box.value ||= sessionStorage.getItem(draftKey(box)) ?? "";
}

document.addEventListener("input", ({ target }) => target.matches("textarea") && sessionStorage.setItem(draftKey(target), target.value));
document.addEventListener("submit", ({ target }) => {
  sessionStorage.setItem("submitted", JSON.stringify([...target.querySelectorAll("textarea")].map(draftKey)));
});

// The server redirects a form that it took, and no other.
if (performance.getEntriesByType("navigation")[0].redirectCount > 0) {
  for (const key of JSON.parse(sessionStorage.getItem("submitted") ?? "[]")) sessionStorage.removeItem(key);
}
sessionStorage.removeItem("submitted");
restoreDrafts(document);
