"use strict";
const interval = 2000;

async function refresh() {
  const stale = document.getElementById("stale");
  try {
    // Not location.href: fetch refuses a URL that holds a password.
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(5000) });
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    document.title = page.title;
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(part.id);
      const beingCopied = !getSelection().isCollapsed && getSelection().containsNode(part, true);
      if (beingCopied || part.isEqualNode(fresh)) continue;
      const scrolled = part.querySelector(".scroll")?.scrollLeft ?? 0;
      part.replaceWith(fresh);
      fresh.querySelector(".scroll")?.scrollTo(scrolled, 0);
    }
    stale.hidden = true;
  } catch {
    stale.hidden = false;
  }
  setTimeout(refresh, interval);
}

setTimeout(refresh, interval);
