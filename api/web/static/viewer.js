// Shows a frame from the API with window, level and zoom. Points are [x, y] in the image's pixels.

export async function request(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

export function say(message) {
  const notice = document.getElementById("notice");
  notice.textContent = message;
  notice.hidden = !message;
  if (message) notice.scrollIntoView({ block: "nearest" });
}

export class Viewer {
  constructor(root) {
    this.root = root;
    for (const part of ["scroller", "stage", "controls", "map", "outline"]) {
      this[part] = root.querySelector(`.${part}`);
    }
    this.canvas = root.querySelector("canvas");
    this.svg = root.querySelector("svg");
    this.inputs = Object.fromEntries([...root.querySelectorAll("input")].map((i) => [i.name, i]));
    this.inputs.level.oninput = this.inputs.width.oninput = () => this.paint();
    this.inputs.zoom.oninput = () => this.fit();
    this.inputs.outlined.onchange = ({ target }) => this.svg.classList.toggle("bare", !target.checked);
    for (const button of root.querySelectorAll("[data-window]")) {
      const chosen = button.dataset.window;
      button.onclick = () => this.setWindow(chosen ? chosen.split(",") : this.frame.window);
    }
    addEventListener("resize", () => this.frame && this.fit());
  }

  show(frame) {
    this.frame = frame;
    const bytes = atob(frame.levels.replaceAll("-", "+").replaceAll("_", "/"));
    this.levels = new Uint16Array(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)).buffer);
    [this.canvas.width, this.canvas.height] = frame.sent;
    this.svg.setAttribute("viewBox", `0 0 ${frame.size.join(" ")}`);
    const [centre, width] = frame.window;
    const low = Math.floor(Math.min(frame.is_hu ? -1024 : frame.lowest, centre));
    const high = Math.ceil(Math.max(frame.is_hu ? 1024 : frame.lowest + frame.step * 65535, centre));
    const step = high - low > 50 ? 1 : (high - low) / 500;
    Object.assign(this.inputs.level, { min: low, max: high, step });
    Object.assign(this.inputs.width, { min: step, max: Math.max(1.5 * (high - low), width), step });
    for (const button of this.root.querySelectorAll("[data-window]")) {
      button.hidden = Boolean(button.dataset.window) && !frame.is_hu;
    }
    this.root.querySelector(".still")?.remove();
    this.canvas.hidden = this.controls.hidden = false;
    this.setWindow(frame.window);
    this.trace(frame.outlines);
    this.inputs.zoom.value = 1;
    this.fit();
  }

  setWindow([centre, width]) {
    this.inputs.level.value = centre;
    this.inputs.width.value = width;
    this.paint();
  }

  paint() {
    const { level, width } = this.inputs;
    const { lowest, step, is_hu: isHu } = this.frame;
    const gain = 255 / width.value;
    const offset = (lowest - level.value) * gain + 127.5;
    const image = new ImageData(...this.frame.sent);
    this.levels.forEach((value, at) => {
      image.data[4 * at] = image.data[4 * at + 1] = image.data[4 * at + 2] = value * step * gain + offset;
      image.data[4 * at + 3] = 255;
    });
    this.canvas.getContext("2d").putImageData(image, 0, 0);
    for (const input of [level, width]) {
      input.nextElementSibling.value = `${+Number(input.value).toPrecision(4)}${isHu ? " HU" : ""}`;
    }
  }

  // Zooming keeps the middle of the view where it is.
  fit() {
    const { scroller, stage, frame } = this;
    const [down, across] = frame.spacing_mm ?? [1, 1];
    const [width, height] = [frame.size[0] * across, frame.size[1] * down];
    const zoom = Number(this.inputs.zoom.value);
    const scale = zoom * Math.min(scroller.offsetWidth / width, scroller.offsetHeight / height);
    const x = (scroller.scrollLeft + scroller.clientWidth / 2) / scroller.scrollWidth;
    const y = (scroller.scrollTop + scroller.clientHeight / 2) / scroller.scrollHeight;
    stage.style.width = `${Math.floor(width * scale)}px`;
    stage.style.height = `${Math.floor(height * scale)}px`;
    scroller.scrollLeft = x * scroller.scrollWidth - scroller.clientWidth / 2;
    scroller.scrollTop = y * scroller.scrollHeight - scroller.clientHeight / 2;
    this.inputs.zoom.nextElementSibling.value = `${zoom.toFixed(1)}×`;
  }

  trace(outlines) {
    const paths = outlines.filter((points) => points.length).map((points) => `M${points.join(" ")}Z`);
    this.outline.setAttribute("d", paths.join(""));
  }

  pointOf(event) {
    const box = this.stage.getBoundingClientRect();
    const [width, height] = this.frame.size;
    return [((event.clientX - box.left) / box.width) * width, ((event.clientY - box.top) / box.height) * height];
  }

  // How many of the image's pixels one of the screen's covers.
  get grain() {
    return this.frame.size[0] / this.stage.clientWidth;
  }
}
