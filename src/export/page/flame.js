// The flame graph, with callers above what they call.

const flame = { metric: report.metric, root: null, focus: null, boxes: [] };
const LEAST_FRAME_PIXELS = 4;
const FRAME_KINDS = {
  own: "your code",
  python: "Python library",
  library: "native library",
  call: "CUDA call",
};

const flameValue = (value) => (flame.metric === "live_count" ? grouped(value) : size(value));

function frameTooltip({ label, path, value, entries }) {
  const inFull = flameValue(value) + (flame.metric === "live_count" ? "" : ` (${exact(value)})`);
  return [
    html("strong", {}, label),
    html("p", { class: "quiet" }, path),
    pair(spaced(flame.metric), inFull),
    pair(counted(entries.length, "site"), `${percent(value, flame.root.value)} of all`),
  ];
}

function frameButton(box, wanted, pixels) {
  const { node, row, left, width, isAbove } = box;
  // Boxes cut text at its end, and in a library the function says more than the file.
  const label =
    node.kind === "python" ? node.label.replace(/^(\S+) in (.+)/, "$2 ($1)") : node.label;
  const text = `${label} · ${flameValue(node.value)}`;
  const names = [node.kind, isAbove && "above", wanted && nodeMatches(node, wanted) && "match"];
  const attributes = {
    type: "button",
    class: names.filter(Boolean).join(" "),
    style: `--depth: ${row}; left: ${100 * left}%; width: ${100 * width}%`,
    tabindex: node === flame.focus ? 0 : -1,
    "aria-label": text,
    click: () => zoomFlame(node),
    keydown: (event) => onFrameKey(event, box),
    ...tooltipOf(() => frameTooltip(node)),
  };
  const colour = `frame-${node.kind === "rest" ? "library" : node.kind}`;
  box.button = painted("button", colour, attributes, width * pixels > 34 && text);
  return box.button;
}

function flameStatus(wanted) {
  if (!wanted) {
    const values = shown.holdings.map((holding) => holding[flame.metric]);
    const negative = sum(values.filter((value) => value < 0n));
    const omitted = negative ? ` Not drawn: ${flameValue(negative)} that no call explains.` : "";
    return flame.boxes.length ? `Click a frame to zoom.${omitted}` : omitted;
  }
  const matching = flame.root.entries.filter((entry) => entryMatches(entry, wanted));
  const value = sum(matching.map((entry) => entry.value));
  return value
    ? `Matches hold ${flameValue(value)}, ${percent(value, flame.root.value)} of all.`
    : "None of these frames matches.";
}

function drawFlame() {
  const graph = byId("flame-graph");
  const pixels = Math.max(graph.clientWidth, 100);
  const wanted = byId("flame-search").value.trim().toLowerCase();
  flame.boxes = flame.root.value ? layOut(flame.focus, LEAST_FRAME_PIXELS / pixels) : [];
  const buttons = flame.boxes.map((box) => frameButton(box, wanted, pixels));
  const nothing = `No site has any “${spaced(flame.metric)}” at this moment.`;
  fill(graph, buttons.length ? buttons : quiet(nothing));
  graph.style.height = `calc(${(flame.boxes.at(-1)?.row ?? 0) + 1} * var(--row))`;
  const kinds = new Set(flame.boxes.filter((box) => box.row > 0).map((box) => box.node.kind));
  const keys = Object.entries(FRAME_KINDS).filter(([kind]) => kinds.has(kind));
  const legend = keys.map(([kind, label]) => legendItem({ colour: `frame-${kind}`, label }));
  fill(byId("flame-legend"), legend);
  fill(byId("flame-status"), flameStatus(wanted));
  byId("flame-reset").hidden = byId("flame-list").hidden = flame.focus === flame.root;
}

function zoomFlame(node) {
  const isSameSpread = node.kind === "rest" && node.value === flame.focus.value;
  if (isSameSpread) return listFlameSites(node);
  flame.focus = node;
  hideTooltip();
  drawFlame();
  flame.boxes.find((box) => box.node === node).button.focus({ preventScroll: true });
}

function listFlameSites({ entries, label }) {
  hideTooltip();
  listSites(entries.map((entry) => entry.site), label);
}

function onFrameKey(event, box) {
  if (event.key === "Escape") return zoomFlame(flame.root);
  const row = flame.boxes.filter((other) => other.row === box.row);
  const moves = {
    ArrowLeft: () => row[row.indexOf(box) - 1],
    ArrowRight: () => row[row.indexOf(box) + 1],
    ArrowUp: () => flame.boxes.find((other) => other.node === box.node.parent),
    ArrowDown: () => flame.boxes.find((other) => other.node.parent === box.node),
  };
  if (!moves[event.key]) return;
  event.preventDefault();
  const next = moves[event.key]() ?? box;
  box.button.tabIndex = -1;
  next.button.tabIndex = 0;
  next.button.focus();
}

function rebuildFlame() {
  flame.root = flame.focus = flameRoot(shown.holdings, flame.metric, byId("flame-frames").value);
  for (const button of byId("metrics").children) {
    button.setAttribute("aria-pressed", button.value === flame.metric);
  }
  drawFlame();
}

function startFlame() {
  const choose = ({ target }) => {
    flame.metric = target.value;
    rebuildFlame();
  };
  const metrics = [...new Set(["used", "requested", "waste", report.metric])];
  const button = (value) => html("button", { type: "button", value, click: choose }, spaced(value));
  fill(byId("metrics"), metrics.map(button));
  const frames = byId("flame-frames");
  const hasFrames = (kind) => report.frames.some((frame) => frame[kind]);
  frames.value = ["python", "own"].find(hasFrames) ?? "all";
  if (frames.value !== "python") frames.querySelector("[value=python]").remove();
  frames.addEventListener("change", rebuildFlame);
  byId("flame-search").addEventListener("input", drawFlame);
  byId("flame-reset").addEventListener("click", () => zoomFlame(flame.root));
  byId("flame-list").addEventListener("click", () => listFlameSites(flame.focus));
  addEventListener("resize", drawFlame);
  momentListeners.push(rebuildFlame);
}
