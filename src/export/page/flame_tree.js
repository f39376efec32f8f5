// The tree behind the flame graph.
//
// A node is {label, kind, value, entries, parent, level}: an entry is a site, and the level is the
// step of its stack that comes next. Children are made when first asked for, so the cost follows
// what is on screen.

const FRAME_FILTERS = {
  own: (frame) => frame.own,
  python: (frame) => frame.own || frame.python,
  all: () => true,
};

// The frames that pass the filter, outermost first, and then the call.
function stepsOf(site, frames) {
  const kept = site.stack.filter(FRAME_FILTERS[frames]).reverse();
  const label = frames === "all" ? site.call : callOf(site);
  return [...kept, { label, isCall: true, text: label.toLowerCase() }];
}

function flameRoot(holdings, metric, frames) {
  const entries = holdings
    .filter((holding) => holding[metric] > 0n)
    .map(({ site, [metric]: value }) => ({ site, value, steps: stepsOf(site, frames) }));
  const value = sum(entries.map((entry) => entry.value));
  return { label: "all", kind: "library", value, entries, parent: null, level: 0 };
}

function kindOf(step) {
  if (step.isCall) return "call";
  if (step.own) return "own";
  return step.python ? "python" : "library";
}

function childrenOf(node) {
  if (node.children) return node.children;
  const byName = new Map();
  for (const entry of node.entries) {
    const step = entry.steps[node.level];
    if (!step) continue;
    const { label, path, text } = step;
    const name = `${label}\n${path}`;
    if (!byName.has(name)) {
      const place = { parent: node, level: node.level + 1 };
      byName.set(name, { label, path, text, kind: kindOf(step), value: 0n, entries: [], ...place });
    }
    const child = byName.get(name);
    child.value += entry.value;
    child.entries.push(entry);
  }
  node.children = [...byName.values()].sort((a, b) => compare(b.value, a.value));
  return node.children;
}

// One node for siblings that are each too narrow to draw. Zooming on it spreads them out.
function restOf(parent, siblings) {
  return {
    label: `${grouped(siblings.length)} smaller`,
    kind: "rest",
    value: sum(siblings.map((node) => node.value)),
    entries: siblings.flatMap((node) => node.entries),
    parent,
    level: parent.level,
  };
}

// Boxes of {node, row, left, width}, as shares of the focus; none is narrower than `least`.
function layOut(focus, least) {
  const boxes = [];
  for (let node = focus.parent; node; node = node.parent) {
    boxes.unshift({ node, left: 0, width: 1, isAbove: true });
  }
  boxes.forEach((box, row) => (box.row = row));
  const widthOf = (node) => Number(node.value) / Number(focus.value);
  const pending = [{ node: focus, row: boxes.length, left: 0, width: 1 }];
  for (const box of pending) {
    boxes.push(box);
    const children = box.node.kind === "rest" && box.node !== focus ? [] : childrenOf(box.node);
    const wide = children.filter((child) => widthOf(child) >= least);
    if (wide.length < children.length) wide.push(restOf(box.node, children.slice(wide.length)));
    let left = box.left;
    for (const node of wide.filter((child) => widthOf(child) >= least)) {
      pending.push({ node, row: box.row + 1, left, width: widthOf(node) });
      left += widthOf(node);
    }
  }
  return boxes;
}

// Whether a frame that the entry shows, at `level` or deeper, has the text.
const entryMatches = (entry, wanted, level = 0) =>
  entry.steps.some((step, i) => i >= level && step.text.includes(wanted));

const nodeMatches = (node, wanted) =>
  node.kind === "rest"
    ? node.entries.some((entry) => entryMatches(entry, wanted, node.level))
    : Boolean(node.text?.includes(wanted));
