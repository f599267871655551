// Keeps a run's page current. Without it, the page is complete but still.
"use strict";

const summary = () => document.getElementById("summary");
const timeline = document.getElementById("timeline");
let shown = "";

async function update() {
  const reply = await fetch(`${location.pathname}/live?after=${summary().dataset.cursor}`);
  if (reply.status === 401 || reply.status === 404) return location.reload();
  if (!reply.ok) return;
  const news = new DOMParser().parseFromString(await reply.text(), "text/html");
  const fresh = news.getElementById("summary");
  // The diff and the files come only with the whole page.
  if (fresh.dataset.done !== summary().dataset.done) return location.reload();

  for (const entry of [...news.getElementById("timeline").children]) {
    const old = document.getElementById(entry.id);
    if (!old) timeline.append(entry);
    else if (!old.isEqualNode(entry)) old.replaceWith(entry);
  }
  Object.assign(summary().dataset, fresh.dataset);
  // Replacing what has not changed would take the reader's focus and selection.
  if (fresh.innerHTML !== shown) summary().innerHTML = shown = fresh.innerHTML;
}

async function follow() {
  shown = summary().innerHTML;
  while (summary().dataset.live === "true") {
    await new Promise((wake) => setTimeout(wake, 1500));
    if (!document.hidden) await update().catch(() => {}); // the server may be restarting
  }
}

follow();
