// All that the page shows follows from this one state, so the controls and the picture cannot disagree.

const choices = {
  backdrop: "photo",
  opacity: 75,
  overlays: null,
  pull: 0,
  parallax: false,
  hidden: [],
  solo: null,
  held: null,
  open: [],
  tab: "tree",
};
const watchers = [];

export const state = {
  ...choices,
  ...history.state,
  parse: null,
  pictures: {},
  hovered: null,
  heldAt: null,
  tool: null,
  points: [],
  busy: false,
  notice: null,
};

/** Call `react` after each update that changes one of the keys. */
export function watch(keys, react) {
  watchers.push({ keys, react });
}

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const { keys, react } of watchers) {
    if (keys.some((key) => changed.includes(key))) react(changed);
  }
}

export const toggled = (list, item) => (list.includes(item) ? list.filter((other) => other !== item) : [...list, item]);

export const heldNode = () => state.parse.nodes.get(state.held);

/** Hold a node, and open the branches that lead to it. `point` is where it was clicked. */
export function hold(node, point = null) {
  const open = new Set(state.open);
  for (let above = node?.parent; above; above = above.parent) open.add(above.id);
  update({ held: node?.id ?? null, heldAt: point, open: [...open] });
}

/** Keep the choices in the history, for Back, Forward and Reload. */
export function remember() {
  history.replaceState(Object.fromEntries(Object.keys(choices).map((key) => [key, state[key]])), "");
}
