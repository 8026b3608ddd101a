// The key to whatever the picture shows.

import { $, element } from "page/dom.js";
import { HELD, HIDDEN_PART, HINT, shownOverlays } from "page/overlays.js";
import { isWhole } from "page/sheets.js";
import { heldNode, state, watch } from "page/state.js";

function entry({ label, colour, tint, dashed, dot }) {
  const shape = dot ? "dot" : dashed ? "dashed" : tint ? "patch" : "line";
  return element("li", {}, element("span", { class: `swatch ${shape}`, style: `--colour: ${colour}` }), label);
}

function depthScale() {
  if (!state.pictures.depth) return element("li", {}, "working out the depth…");
  const { ramp, far, near, unit } = state.pictures.depth;
  const bar = element("span", {
    class: "ramp",
    style: `background: linear-gradient(to right, ${ramp.map((rgb) => `rgb(${rgb})`)})`,
  });
  return element("li", { id: "scale" }, far, bar, `${near} (${unit})`);
}

function render() {
  const styles = new Set(shownOverlays().flatMap(({ nodes, style }) => nodes.map(style)));
  if (heldNode()) styles.add(HELD);
  if (heldNode()?.hiddenPart) styles.add(HIDDEN_PART);
  if (isWhole() && state.parse.hints.some(({ kind }) => kind === "thing")) styles.add(HINT);
  const notes = [
    state.pull > 0 && "nearer layers are to the right",
    state.parallax && "nearer layers move more",
    !isWhole() && "blurred parts are guessed",
  ];
  $("key").replaceChildren(
    ...(state.backdrop === "depth" ? [depthScale()] : []),
    ...[...styles].map(entry),
    ...notes.filter(Boolean).map((note) => element("li", {}, note)),
  );
}

export function startKey() {
  watch(["parse", "pictures", "backdrop", "overlays", "pull", "parallax", "hidden", "solo", "held"], render);
}
