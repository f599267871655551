// Keeps a run's page current. Without it, the page is complete and its forms work, but it is still.
"use strict";

const byId = (id, within = document) => within.getElementById(id);
const state = byId("run").dataset;
const focusable = "a[href], button, summary, [tabindex], input:not([type=hidden]), textarea";

// served has each part and entry as the server last sent it. The page's own copy changes as it is unfolded.
const served = new Map([...byId("parts").children, ...byId("timeline").children].map((part) => [part.id, part.outerHTML]));

// replace keeps what the reader has unfolded, and where their focus is.
function replace(old, fresh) {
  if (served.get(fresh.id) === fresh.outerHTML) return;
  served.set(fresh.id, fresh.outerHTML);
  const folds = fresh.querySelectorAll("details");
  old.querySelectorAll("details").forEach((fold, i) => folds[i] && (folds[i].open = fold.open));
  const focused = [...old.querySelectorAll(focusable)].indexOf(document.activeElement);
  const wasButton = document.activeElement.matches("button") && document.activeElement.value;
  old.replaceWith(fresh);
  const next = fresh.querySelectorAll(focusable)[focused];
  // A key press that was meant for one button must not fall on another.
  if (next && (next.matches("button") && next.value) === wasButton) next.focus({ preventScroll: true });
}

const isBeingWritten = (part) => [...part.querySelectorAll("textarea")].some((box) => box.value.trim());

// closeForm is for a form that the run no longer has. It stays only so that its text can be copied.
function closeForm(form) {
  if (!form.querySelector("button")) return;
  form.querySelector("h2")?.replaceChildren("This is no longer open");
  form.querySelector(".buttons").replaceChildren("It cannot be sent now. Your words are kept here until you clear them.");
}

// A part with data-keep is a form, or never changes: it is added and removed, but not replaced. One with data-stay is not removed either.
function mergeParts(parts) {
  let previous = null;
  for (const fresh of parts) {
    const old = byId(fresh.id);
    if (!old) {
      served.set(fresh.id, fresh.outerHTML);
      previous.after(fresh);
      restoreDrafts(fresh);
      fresh.classList.add("fresh");
      setTimeout(() => fresh.classList.remove("fresh"), 700);
    } else if (old.matches("form") && !old.querySelector("button") && fresh.querySelector("button")) { // it is open again
      old.replaceWith(fresh);
      restoreDrafts(fresh);
    } else if (!("keep" in old.dataset)) replace(old, fresh);
    previous = byId(fresh.id);
  }
  for (const old of [...byId("parts").children]) {
    if (parts.some((fresh) => fresh.id === old.id) || "stay" in old.dataset) continue;
    if (isBeingWritten(old)) closeForm(old);
    else old.remove();
  }
}

function mergeEntries(entries) {
  for (const fresh of entries) {
    const old = byId(fresh.id);
    if (old) replace(old, fresh);
    else {
      served.set(fresh.id, fresh.outerHTML);
      byId("timeline").append(fresh);
    }
  }
}

// load returns a page of this site, or throws what to tell the reader.
async function load(address) {
  const lost = "This page has lost the server, so it may be out of date. It keeps trying.";
  try {
    const reply = await fetch(address, { signal: AbortSignal.timeout(20000) });
    if (reply.status === 401) throw "You have been signed out, so this page is no longer kept current. Reload it to sign in.";
    if (reply.status === 404) throw "This run is gone, or you no longer have access to it.";
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (reply.ok) return page;
    throw byId("cause", page) ? `This page may be out of date, and keeps trying. ${byId("cause", page).textContent}` : lost;
  } catch (cause) {
    throw typeof cause === "string" ? cause : lost;
  }
}

async function update() {
  const query = new URLSearchParams({ after: state.after, visit: state.visit, did: new URLSearchParams(location.search).get("did") ?? "" });
  if (byId("result")) query.set("has-result", "");
  const news = await load(`${state.path}/live?${query}`);
  if (!byId("run", news)) throw "Something other than wbbot answered, so this page may be out of date. Try reloading it.";
  const fresh = byId("run", news).dataset;
  if (fresh.record !== state.record) byId("timeline").replaceChildren();
  if (fresh.title !== state.title) {
    byId("announcement").textContent = fresh.title;
    document.title = `${fresh.title} · wbbot`;
  }
  mergeEntries([...byId("timeline", news).children]);
  mergeParts([...byId("parts", news).children]);
  Object.assign(state, fresh);
}

function warn(text) {
  if (byId("lost").textContent !== text) Object.assign(byId("lost"), { textContent: text, hidden: !text });
}

// pause ends early when the reader comes back to the tab.
const pause = (milliseconds) =>
  new Promise((wake) => {
    setTimeout(wake, milliseconds);
    document.onvisibilitychange = wake;
  });

async function follow() {
  while (state.pause >= 0) {
    await pause(byId("lost").hidden && !document.hidden ? Number(state.pause) : 2000);
    if (!document.hidden) await update().then(() => warn(""), (cause) => warn(String(cause)));
  }
}

// A large file's lines are fetched when it is unfolded. If that fails, its link remains.
document.addEventListener("toggle", async ({ target }) => {
  const link = target.open && target.querySelector("a[data-lines]");
  if (link) link.parentElement.replaceWith(...byId("lines", await load(link.href)).children);
}, true);

// A form that was refused came back as the answer to a POST, which the back button could not repeat.
history.replaceState(null, "", location.href);
follow();
