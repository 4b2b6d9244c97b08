// Drawing with a pointer. A drag that starts on the outline pulls it; any other draws a new one.

const GRAB_SCREEN_PX = 9;
const PULL_SCREEN_PX = 26;
const STEP_SCREEN_PX = 3;
const MOST_POINTS = 1500;

const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);

// With points at most about `step` apart, so that any part of it can be pulled.
function evenly(points, step) {
  const next = (at) => points[(at + 1) % points.length];
  const length = points.reduce((sum, point, at) => sum + distance(point, next(at)), 0);
  const apart = Math.max(step, length / MOST_POINTS);
  const spaced = [];
  let due = 0;
  points.forEach(([x, y], at) => {
    const [u, v] = next(at);
    const side = distance([x, y], [u, v]);
    for (; due < side; due += apart) spaced.push([x + ((u - x) * due) / side, y + ((v - y) * due) / side]);
    due -= side;
  });
  return spaced;
}

export function ellipse(x, y, across, down) {
  return Array.from({ length: 72 }, (_, step) => {
    const angle = (step * Math.PI) / 36;
    return [x + (across / 2) * Math.cos(angle), y + (down / 2) * Math.sin(angle)];
  });
}

// `current` gives the outline so far, and `finished` is told each new one.
export function outlineOn(viewer, current, finished) {
  const { stage } = viewer;
  stage.onpointerdown = (down) => {
    if (!viewer.frame || down.button) return;
    const start = viewer.pointOf(down);
    const step = STEP_SCREEN_PX * viewer.grain;
    const before = evenly(current(), step);
    const isPull = before.some((point) => distance(point, start) < GRAB_SCREEN_PX * viewer.grain);
    const reach = Math.min(PULL_SCREEN_PX * viewer.grain, (before.length * step) / 10);
    let points = [start];
    stage.setPointerCapture(down.pointerId);
    stage.onpointermove = (move) => {
      const [x, y] = viewer.pointOf(move);
      if (isPull) {
        points = before.map((point) => {
          const share = Math.exp(-((distance(point, start) / reach) ** 2));
          return [point[0] + (x - start[0]) * share, point[1] + (y - start[1]) * share];
        });
      } else points.push([x, y]);
      viewer.trace([points]);
    };
    stage.onlostpointercapture = () => {
      stage.onpointermove = null;
      // A stray click leaves the outline as it was.
      const drawn = evenly(points, step);
      if (drawn.length > 5) finished(drawn);
      viewer.trace([current()]);
    };
  };
}
