// The pictures under the overlays. A file has them all; the server makes each when it is first shown.

import { ask } from "page/server.js";
import { state, update, watch } from "page/state.js";

export const BACKDROPS = {
  photo: "Image",
  depth: "Image with depth",
  synthesis: "Regions, redrawn",
  sketch: "Strokes, redrawn",
};

async function load(name) {
  const { parse } = state;
  if (state.pictures[name]) return;
  const backdrop = parse.backdrops[name] ?? (await ask(`backdrop/${name}`));
  if (!backdrop) return;
  const image = Object.assign(new Image(), { src: backdrop.url });
  await image.decode();
  if (state.parse === parse || name === "photo") update({ pictures: { ...state.pictures, [name]: { ...backdrop, image } } });
}

export function startBackdrops() {
  watch(["parse", "backdrop"], () => {
    if (!(state.backdrop in state.parse.backdrops)) return update({ backdrop: "photo" });
    for (const name of new Set(["photo", state.backdrop])) load(name);
  });
}

/** Pairs of an image and its opacity, from the bottom up. */
export function coats() {
  const { photo, [state.backdrop]: chosen } = state.pictures;
  if (!photo || !chosen || state.backdrop !== "depth") return chosen || photo ? [[(chosen ?? photo).image, 1]] : [];
  return [
    [photo.image, 1],
    [chosen.image, state.opacity / 100],
  ];
}
