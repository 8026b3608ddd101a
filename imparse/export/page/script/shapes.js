// The nodes' shapes as canvas paths, each made when it is first needed.

const probe = document.createElement("canvas").getContext("2d");
Object.assign(probe, { lineCap: "round", lineJoin: "round" });

/** A function of one object, which remembers its answers. */
export function cached(make) {
  const made = new WeakMap();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

function pathThrough(lines, closed) {
  const path = new Path2D();
  for (const points of lines) {
    path.moveTo(...points[0]);
    for (const [x, y] of points) path.lineTo(x, y);
    if (closed) path.closePath();
  }
  return path;
}

/** The stretches of the rings that no two of them share. */
function silhouette(rings) {
  const steps = rings.flatMap((ring) => ring.map((point, index) => [point, ring[(index + 1) % ring.length]]));
  const name = ([a, b]) => (a[0] + b[0]) * 1e6 + a[1] + b[1];
  const counts = new Map();
  for (const step of steps) counts.set(name(step), (counts.get(name(step)) ?? 0) + 1);
  const lines = [];
  for (const step of steps.filter((step) => counts.get(name(step)) === 1)) {
    if (lines.at(-1)?.at(-1) === step[0]) lines.at(-1).push(step[1]);
    else lines.push([...step]);
  }
  return pathThrough(lines, false);
}

export const isIllusory = (node) => node.kind === "surface" && !node.regions.length;

/** What shows of a node, under the even-odd rule. Null for a line, or for a branch that only gathers others. */
export const areaOf = cached((node) => {
  const rings = isIllusory(node) ? node.whole : node.rings;
  return rings?.length ? pathThrough(rings, true) : null;
});

/** A layer with its hidden part. */
export const wholeOf = cached((layer) => pathThrough(layer.whole, true));

/** The line by which a node is drawn. */
export const lineOf = cached((node) => {
  if (node.path) return pathThrough([node.path], false);
  return node.regions?.length > 1 ? silhouette(node.rings) : areaOf(node);
});

export const covers = (path, [x, y]) => Boolean(path) && probe.isPointInPath(path, x, y, "evenodd");

export function passesNear(node, [x, y], reach) {
  probe.lineWidth = 2 * reach;
  return probe.isPointInStroke(lineOf(node), x, y);
}

/** A point that stands for the node. */
export function middleOf(node) {
  if (node.middle) return node.middle;
  if (node.path) return node.path[node.path.length >> 1];
  const ring = node.rings?.[0] ?? node.whole?.[0];
  return ring && [0, 1].map((axis) => ring.reduce((sum, point) => sum + point[axis], 0) / ring.length);
}
