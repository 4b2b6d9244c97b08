// Completes the search box's last word. Events are heard on the document, because a search by
// image replaces the form.

const PAUSE_MS = 80;
let timer, request;

const box = () => document.getElementById("words");
const list = () => document.getElementById("suggestions");

function show(suggestions) {
  list().replaceChildren(...suggestions.map(({ q, count }, place) => {
    const option = document.createElement("li");
    Object.assign(option, { id: `suggestion-${place}`, role: "option" });
    option.dataset.q = q;
    const total = document.createElement("span");
    Object.assign(total, { className: "count", textContent: count.toLocaleString("en") });
    option.append(q, " ", total);
    return option;
  }));
  list().hidden = !suggestions.length;
  box().ariaExpanded = String(suggestions.length > 0);
  box().removeAttribute("aria-activedescendant");
}

function close() {
  clearTimeout(timer);
  request?.abort();
  show([]);
}

async function ask() {
  request = new AbortController();
  const search = new URLSearchParams(new FormData(box().form));
  try {
    const response = await fetch(`/api/suggest?${search}`, { signal: request.signal });
    show(response.ok ? await response.json() : []);
  } catch {
    // Overtaken by a key, or the server is away: searching says so, and this need not.
  }
}

function move(step) {
  const options = [...list().children];
  const now = options.findIndex((option) => option.ariaSelected === "true");
  const next = options.at(now < 0 ? Math.min(step, 0) : (now + step) % options.length);
  for (const option of options) option.ariaSelected = String(option === next);
  box().setAttribute("aria-activedescendant", next.id);
  box().value = next.dataset.q;
}

document.addEventListener("input", (event) => {
  if (event.target !== box()) return;
  clearTimeout(timer);
  request?.abort();
  timer = setTimeout(ask, PAUSE_MS);
});
document.addEventListener("keydown", (event) => {
  if (event.target !== box() || list().hidden) return;
  if (event.key === "Escape") close();
  else if (event.key === "ArrowDown") move(1);
  else if (event.key === "ArrowUp") move(-1);
  else return;
  event.preventDefault();
});
// Before the box loses focus, which would close the list.
document.addEventListener("mousedown", (event) => {
  const option = event.target.closest("#suggestions li");
  if (!option) return;
  event.preventDefault();
  box().value = option.dataset.q;
  box().form.requestSubmit();
});
document.addEventListener("focusout", (event) => event.target === box() && close());
document.addEventListener("submit", close);
