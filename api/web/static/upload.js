// Search by a chosen, dropped or pasted image. The server stores nothing, so this tab keeps the
// image and sends it again with each filter and page. "#image" in the URL marks such a search.

const MARK = "#image";
const KEPT = "/example";
const notice = document.getElementById("notice");
const chooser = document.getElementById("image-file");
let latestRequest = 0;

// A cache for each image lets Back and Reload show the image that the entry was made with.
async function keep(image) {
  const name = `example-${Date.now()}`;
  for (const old of (await caches.keys()).sort().slice(0, -4)) await caches.delete(old);
  await (await caches.open(name)).put(KEPT, new Response(image));
  return name;
}

async function kept(name) {
  const response = name && (await caches.match(KEPT, { cacheName: name }));
  return response?.blob();
}

function say(message) {
  notice.textContent = message;
  notice.hidden = !message;
}

async function show(search, image) {
  const request = ++latestRequest;
  const response = await fetch(`/${search}`, { method: "POST", body: image });
  if (!response.ok) throw new Error((await response.json()).detail);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (request !== latestRequest) return false;
  for (const part of ["main", "#search"]) {
    document.querySelector(part).replaceWith(page.querySelector(part));
  }
  document.title = page.title;
  const preview = document.querySelector("#forget-image img");
  const placeholder = preview.src;
  preview.onerror = () => (preview.src = placeholder); // Few browsers can show a TIFF.
  preview.src = URL.createObjectURL(image);
  say("");
  return true;
}

async function go(search, image, name) {
  try {
    if (!(await show(search, image))) return;
    history.pushState({ example: name ?? (await keep(image)) }, "", `/${search}${MARK}`);
    scrollTo(0, 0);
  } catch (error) {
    say(error.message);
  }
}

function searchBy(image) {
  const filters = new URLSearchParams(location.pathname === "/" ? location.search : "");
  for (const name of ["like", "panel", "offset"]) filters.delete(name);
  go(filters.size ? `?${filters}` : "", image);
}

async function refine(search) {
  const name = history.state.example;
  const image = await kept(name);
  if (image) go(search, image, name);
  else location.assign(`/${search}`);
}

async function restore() {
  const image = await kept(history.state?.example);
  if (image) await show(location.search, image).catch((error) => say(error.message));
  else say("This link was a search by an image, which links do not carry. Drop it here again.");
}

const isByImage = () => document.getElementById("forget-image") !== null;

document.getElementById("choose-image").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => {
  if (chooser.files.length) searchBy(chooser.files[0]);
  chooser.value = "";
});

document.addEventListener("paste", (event) => {
  const [image] = event.clipboardData.files;
  // Words copied from a document can come with a picture of themselves.
  const wantsText = event.target.name === "q" && event.clipboardData.getData("text/plain");
  if (!image || wantsText) return;
  event.preventDefault();
  searchBy(image);
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) document.body.classList.remove("dropping");
});
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  searchBy(event.dataTransfer.files[0]);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("main a");
  if (!isByImage() || link?.pathname !== "/" || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (link.id === "forget-image") location.assign(link.href);
  else if (link.getAttribute("href") === "#filters") document.getElementById("filters").scrollIntoView();
  else refine(link.search);
});
document.addEventListener("submit", (event) => {
  if (!isByImage() || event.target.getAttribute("action") !== "/") return;
  event.preventDefault();
  refine(`?${new URLSearchParams(new FormData(event.target))}`);
});

addEventListener("popstate", () => {
  if (location.hash === MARK) restore();
  else if (isByImage()) location.reload();
});
if (location.hash === MARK) restore();
