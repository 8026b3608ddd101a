// The parse as the page walks it: one tree, with the layers on top and the nearest first.

const BUNDLED = ["region", "curve", "stroke", "texture"];
const MOST_LOOSE = 2; // more siblings of one kind than this get a branch of their own

function linked(entries) {
  const nodes = new Map();
  for (const entry of entries) {
    const parent = nodes.get(entry.parent);
    const node = { ...entry, parent, children: [], relations: [] };
    parent?.children.push(node);
    nodes.set(node.id, node);
  }
  for (const node of nodes.values()) {
    if (node.regions) node.rings = node.regions.flatMap((region) => nodes.get(`region/${region}`).rings);
  }
  return nodes;
}

function adopt(parent, children) {
  parent.children = children;
  for (const child of children) child.parent = parent;
}

/** A layer that is one thing is shown as that thing. */
function fold(layer, nodes) {
  const things = layer.children.filter((child) => child.kind === "thing");
  if (things.length !== 1 || things[0].regions.length !== layer.regions.length) return;
  const [thing] = things;
  Object.assign(layer, { thing: thing.id, middle: thing.middle, facts: { ...layer.facts, ...thing.facts } });
  adopt(layer, [...thing.children, ...layer.children.filter((child) => child !== thing)]);
  nodes.delete(thing.id);
}

function bundle(node, nodes) {
  for (const kind of BUNDLED) {
    const members = node.children.filter((child) => child.kind === kind);
    if (members.length <= MOST_LOOSE || members.length === node.children.length) continue;
    const branch = { id: `${node.id}/${kind}s`, kind: "bundle", of: kind, parent: node, facts: {}, relations: [] };
    adopt(branch, members);
    node.children = [...node.children.filter((child) => child.kind !== kind), branch];
    nodes.set(branch.id, branch);
  }
}

export function modelOf(data) {
  const nodes = linked(data.nodes);
  const root = nodes.get("scene");
  const layers = root.children.filter((node) => node.kind === "surface").sort((a, b) => a.facts.rank - b.facts.rank);
  const ranks = [...new Set(layers.map((layer) => layer.facts.rank))];
  for (const layer of layers) {
    layer.level = ranks.length - ranks.indexOf(layer.facts.rank);
    layer.nearness = (ranks.length - layer.level) / Math.max(ranks.length - 1, 1);
    fold(layer, nodes);
  }
  root.children = [...layers.toReversed(), ...root.children.filter((node) => node.kind !== "surface")];
  for (const node of [...nodes.values()]) bundle(node, nodes);
  for (const { source, target, relation, probability } of data.edges) {
    const [from, to] = [nodes.get(source), nodes.get(target)];
    if (!from || !to) continue;
    from.relations.push({ relation, probability, other: to, outward: true });
    to.relations.push({ relation, probability, other: from, outward: false });
  }
  return { ...data, nodes, root, layers, levels: ranks.length };
}

export const isThing = (node) => node.kind === "thing" || Boolean(node.thing);

/** The node itself or the nearest one above it that passes the test. */
export function closest(node, test) {
  return !node || test(node) ? node : closest(node.parent, test);
}
