// Draw round a lesion, and get its terms and neighbours. The server keeps nothing between requests,
// so this tab holds the image and sends it with each.

import { ellipse, outlineOn } from "./outlining.js";
import { Viewer, request, say } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const viewer = new Viewer(byId("viewer"));
const about = byId("about");
let source = null;
let outline = [];
let marks = "";
let latestRequest = 0;

const reporting = (action) => (...given) => action(...given).catch((error) => say(error.message));

function body(extra = {}) {
  const { modality, anatomy, spacing, intercept } = Object.fromEntries(new FormData(about));
  const drawing = {
    ...source,
    outline,
    modality: modality || null,
    anatomy: anatomy.trim() || null,
    spacing_mm: spacing ? [Number(spacing), Number(spacing)] : null,
    rescale_intercept: intercept ? Number(intercept) : null,
    ...extra,
  };
  return { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(drawing) };
}

const read = reporting(async () => {
  const number = ++latestRequest;
  // What was shown belongs to another outline, and must not outlast a refusal of this one.
  const show = (page) => {
    if (number !== latestRequest) return;
    for (const id of ["reading", "similar"]) byId(id).replaceChildren(...(page?.getElementById(id).childNodes ?? []));
    byId("keep").hidden = !page;
  };
  let page = null;
  try {
    if (outline.length) {
      const text = await (await request(`/draw${marks}`, body())).text();
      page = new DOMParser().parseFromString(text, "text/html");
    }
    say("");
  } finally {
    show(page);
  }
});

function begin(from, frame) {
  [source, outline, marks] = [from, frame.outlines[0] ?? [], ""];
  viewer.show(frame);
  viewer.trace([outline]);
  about.elements.modality.value = frame.modality ?? about.elements.modality.value;
  about.elements.anatomy.value = frame.anatomy ?? about.elements.anatomy.value;
  for (const label of about.querySelectorAll("[data-unless]")) {
    label.hidden = Boolean(frame[label.dataset.unless]);
    label.querySelector("input").value = "";
  }
  about.hidden = byId("by-numbers").hidden = false;
  byId("open-lesion").classList.remove("primary");
  read();
}

const open = reporting(async (file) => {
  const frame = await (await request("/api/frames", { method: "POST", body: file })).json();
  const reader = new FileReader();
  reader.onload = () => begin({ image: reader.result.split(",").at(-1) }, frame);
  reader.readAsDataURL(file);
});

function redraw(points) {
  outline = points;
  viewer.trace([outline]);
  read();
}

outlineOn(viewer, () => outline, redraw);
byId("open-lesion").onclick = () => byId("lesion-file").click();
byId("lesion-file").onchange = ({ target }) => {
  if (target.files.length) open(target.files[0]);
  target.value = "";
};
// These come before the listeners that would search the figures with the file.
for (const type of ["drop", "paste"]) {
  addEventListener(type, (event) => {
    const [file] = (event.dataTransfer ?? event.clipboardData).files;
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.remove("dropping");
    open(file);
  }, { capture: true });
}
about.onchange = () => {
  marks = "";
  read();
};
about.onsubmit = (event) => event.preventDefault();
byId("by-numbers").onsubmit = (event) => {
  event.preventDefault();
  redraw(ellipse(...[...new FormData(event.target).values()].map(Number)));
};
byId("similar").onclick = (event) => {
  const link = event.target.closest(".feedback");
  if (!link) return;
  event.preventDefault();
  marks = link.search;
  read();
};
byId("keep").onsubmit = reporting(async (event) => {
  event.preventDefault();
  const diagnosis = event.target.elements.diagnosis.value.trim() || null;
  const stored = await (await request("/api/lesions", body({ diagnosis }))).json();
  location.assign(`/records/${stored.id}`);
});

const { record } = document.querySelector("main").dataset;
if (record) {
  reporting(async () => begin({ record }, await (await request(`/api/records/${record}/frame`)).json()))();
}
