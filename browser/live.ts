// Keeps a served page up to date. It changes only the nodes that differ, so the reader keeps their place.

/** Loaded by the script before this one. */
declare const morphdom: (
  from: Node,
  to: Node,
  options: { onBeforeElUpdated(from: HTMLElement, to: HTMLElement): boolean },
) => void;

const PAUSE_MS = 2_000;

async function refresh(page: HTMLElement): Promise<void> {
  const headers = { "If-None-Match": page.dataset.version ?? "" };
  const response = await fetch(location.pathname + location.search, { headers });
  if (response.status === 404) return;
  if (!response.ok && response.status !== 304) throw new Error(response.statusText);
  // A page with no version is a notice, and has nothing of the page that takes its place.
  if (!page.dataset.version) return location.reload();
  dispatchEvent(new Event("pawl-answered"));
  if (response.status === 304) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const focused = document.activeElement;
  morphdom(page, fresh.getElementById("page") ?? page, {
    onBeforeElUpdated(from, to) {
      if (from instanceof HTMLDetailsElement) to.toggleAttribute("open", from.open);
      if (from instanceof HTMLInputElement) to.toggleAttribute("checked", from.checked);
      return !from.hasAttribute("data-scripted") && !from.isEqualNode(to);
    },
  });
  // A row that changes its rank is moved, and a moved element loses the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement)
    focused.focus({ preventScroll: true });
  dispatchEvent(new Event("pawl-refreshed"));
}

async function keepUp(page: HTMLElement, connection: HTMLElement): Promise<never> {
  for (let took = 0; ; ) {
    // A large run takes longer to draw, and its worker shares the machine.
    await new Promise((wake) => setTimeout(wake, Math.max(PAUSE_MS, 4 * took)));
    if (document.hidden) continue;
    const began = performance.now();
    connection.textContent = await refresh(page).then(
      () => "",
      () => "pawl ui does not answer, so this page may be out of date.",
    );
    took = Math.min(performance.now() - began, 10_000);
  }
}

const [page, connection] = [document.getElementById("page"), document.getElementById("connection")];
if (page && connection) void keepUp(page, connection);
