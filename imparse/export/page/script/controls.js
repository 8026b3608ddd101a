// The controls of what is shown. They are set from the state, and never read except when the user changes one.

import { BACKDROPS } from "page/backdrops.js";
import { $, element } from "page/dom.js";
import { chosenOverlays, overlaysOf } from "page/overlays.js";
import { state, toggled, update, watch } from "page/state.js";

const tabs = [...$("tabs").children];

function build() {
  const backdrops = Object.keys(state.parse.backdrops);
  $("backdrop").replaceChildren(...backdrops.map((name) => element("option", { value: name }, BACKDROPS[name])));
  $("overlays").replaceChildren(
    ...overlaysOf(state.parse).map(({ name, label }) => {
      const onclick = () => update({ overlays: toggled(chosenOverlays(), name) });
      return element("button", { "data-overlay": name, onclick }, label);
    }),
  );
  $("arranging").hidden = state.parse.layers.length < 2;
}

function show() {
  for (const name of ["backdrop", "opacity", "pull"]) $(name).value = state[name];
  for (const button of $("overlays").children) button.ariaPressed = chosenOverlays().includes(button.dataset.overlay);
  for (const tab of tabs) tab.ariaPressed = tab.dataset.tab === state.tab;
  $("parallax").ariaPressed = state.parallax;
  $("blending").hidden = state.backdrop !== "depth";
  document.body.dataset.tab = state.tab;
}

/** The gallery's links say how many folders up it lies. A page that is opened directly goes by its image's name. */
function linkToGallery() {
  const told = /^#up=(\d\d?)$/.exec(location.hash);
  if (told) $("gallery")?.setAttribute("href", `${"../".repeat(Number(told[1]))}index.html`);
}

export function startControls() {
  watch(["parse"], build);
  watch(["parse", "backdrop", "opacity", "pull", "overlays", "parallax", "tab"], show);
  addEventListener("pageshow", show);
  $("backdrop").onchange = ({ target }) => update({ backdrop: target.value });
  for (const name of ["opacity", "pull"]) $(name).oninput = ({ target }) => update({ [name]: Number(target.value) });
  $("parallax").onclick = () => update({ parallax: !state.parallax });
  for (const tab of tabs) tab.onclick = () => update({ tab: tab.dataset.tab });
  linkToGallery();
}
