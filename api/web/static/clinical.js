// A stored lesion or scan: its viewer, and each term's likelihood map.

import { Viewer, request, say } from "./viewer.js";

const api = `/api/records/${document.querySelector("main").dataset.record}`;
const viewer = new Viewer(document.getElementById("viewer"));
const buttons = document.querySelectorAll("[data-term]");

for (const button of buttons) {
  button.onclick = () => {
    const isOn = button.ariaPressed !== "true";
    for (const other of buttons) other.ariaPressed = String(isOn && other === button);
    if (isOn) viewer.map.src = `${api}/likelihood?${new URLSearchParams({ term: button.dataset.term })}`;
    viewer.map.hidden = document.getElementById("map-key").hidden = !isOn;
    viewer.scroller.scrollIntoView({ block: "nearest" });
  };
}

try {
  viewer.show(await (await request(`${api}/frame`)).json());
} catch (error) {
  say(error.message);
}
