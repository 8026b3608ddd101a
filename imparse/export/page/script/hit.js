// What lies under a point of the screen.

import { mapped, zoomLevel } from "page/camera.js";
import { isThing } from "page/model.js";
import { overlaysOf, shownOverlays } from "page/overlays.js";
import { areaOf, cached, covers, passesNear, wholeOf } from "page/shapes.js";
import { sheets } from "page/sheets.js";
import { state } from "page/state.js";

const boundsOf = cached(({ path }) =>
  [0, 1].map((axis) =>
    path.reduce(([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [1e9, -1e9]),
  ),
);

/** The closest of the lines within reach. */
function lineAt(nodes, point, reach) {
  const near = nodes.filter(
    (node) => node.path && boundsOf(node).every(([low, high], axis) => low - reach <= point[axis] && point[axis] <= high + reach),
  );
  for (const share of [0.25, 0.5, 1]) {
    const found = near.findLast((node) => passesNear(node, point, share * reach));
    if (found) return found;
  }
}

const areaAt = (nodes, point) => nodes.findLast((node) => covers(areaOf(node), point));

const wholesOf = (parse) => overlaysOf(parse).find(({ name }) => name === "things")?.nodes ?? [];

export const thingAt = (point) => areaAt(wholesOf(state.parse).filter(isThing), point);

/** The node, if any, and the point of the image. A line is hit from `reach` screen pixels away. Null off the picture. */
export function hitAt(screenPoint, reach) {
  const marks = shownOverlays().flatMap(({ name, nodes }) => (name === "things" ? [] : nodes));
  for (const { layer, matrix, carries } of sheets().toReversed()) {
    const point = mapped(matrix.inverse(), screenPoint);
    const line = lineAt(marks.filter(carries), point, reach / zoomLevel());
    const onImage = point.every((value, axis) => value >= -0.5 && value <= state.parse.size[axis] - 0.5);
    const onSheet = onImage && (!layer || covers(areaOf(layer), point) || covers(wholeOf(layer), point));
    if (!line && !onSheet) continue;
    const area = areaAt(marks.filter(carries), point) ?? areaAt(wholesOf(state.parse).filter(carries), point);
    return { node: line ?? area ?? layer, point };
  }
  return null;
}
