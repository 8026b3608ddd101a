// Marks on the canvas. Their widths and sizes are in screen pixels, whatever the zoom.

import { mapped } from "page/camera.js";
import { $ } from "page/dom.js";

export const context = $("picture").getContext("2d");
const INK = "#15151a";
const TAG_HEIGHT = 18;

export function useMatrix(matrix = new DOMMatrix()) {
  context.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(matrix));
}

export function tint(path, matrix, colour, opacity) {
  useMatrix(matrix);
  Object.assign(context, { fillStyle: colour, globalAlpha: opacity });
  context.fill(path, "evenodd");
  context.globalAlpha = 1;
}

export function stroke(paths, matrix, { colour, width, cased, dashed }) {
  const placed = new Path2D();
  for (const path of paths) placed.addPath(path, matrix);
  useMatrix();
  context.setLineDash(dashed ? [6, 6] : []);
  Object.assign(context, { lineJoin: "round", lineCap: "round", strokeStyle: `${INK}90`, lineWidth: width + 1.6 });
  if (cased) context.stroke(placed);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.stroke(placed);
}

export function dot(point, matrix, colour, hollow = false) {
  const circle = new Path2D();
  circle.arc(...mapped(matrix, point), 5, 0, 2 * Math.PI);
  if (!hollow) tint(circle, undefined, colour, 1);
  stroke([circle], undefined, { colour: hollow ? colour : "#ffffff", width: 1.5, cased: true });
}

/** Write names at screen points, leaving out those that would cover an earlier one. */
export function tags(named) {
  useMatrix();
  Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const taken = [];
  for (const [text, [x, y]] of named) {
    const half = Math.min(context.measureText(text).width, 180) / 2 + 5;
    if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < TAG_HEIGHT)) continue;
    taken.push({ x, y, half });
    context.fillStyle = `${INK}c0`;
    context.beginPath();
    context.roundRect(x - half, y - TAG_HEIGHT / 2, 2 * half, TAG_HEIGHT, 4);
    context.fill();
    context.fillStyle = "#ffffff";
    context.fillText(text, x, y, 180);
  }
}
