"use strict";
const interval = 2000;
// The server itself may wait 4 s for a database that is silent.
const patience = 7000;

// update makes old equal to fresh. It touches only the nodes that differ, so
// text that someone has selected stays selected for as long as it is true.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!old.cloneNode().isEqualNode(fresh.cloneNode())) {
    old.replaceWith(fresh);
    return;
  }
  const olds = [...old.childNodes];
  const freshes = [...fresh.childNodes];
  freshes.forEach((child, i) => (i < olds.length ? update(olds[i], child) : old.append(child)));
  olds.slice(freshes.length).forEach((child) => child.remove());
}

async function refresh() {
  const stale = document.getElementById("stale");
  try {
    // Not location.href: fetch refuses a URL that holds a password.
    const response = await fetch(location.origin + location.pathname + location.search, {
      headers: { "X-Requested-With": "status-page" },
      signal: AbortSignal.timeout(patience),
    });
    if (response.status === 401 || response.status === 403) {
      document.title = "idalloc: sign in";
      document.getElementById("signed-out").hidden = false;
      stale.hidden = true;
      scrollTo(0, 0);
      return;
    }
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    document.title = page.title;
    for (const part of document.querySelectorAll("[data-live]")) update(part, page.getElementById(part.id));
    stale.hidden = true;
  } catch {
    document.title = "idalloc: no answer";
    stale.hidden = false;
  }
  setTimeout(refresh, interval);
}

setTimeout(refresh, interval);
