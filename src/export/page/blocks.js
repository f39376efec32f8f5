// The map of the most wasteful blocks: a strip for each, lowest address on the left.

const BLOCK_PARTS = [
  { colour: "requested", label: "live" },
  { colour: "cached", label: "padding" },
  { colour: "fragmentation", label: "hole" },
  { colour: "granularity", label: "never used" },
];

const blockShares = (parts) => BLOCK_PARTS.map((part, i) => ({ ...part, bytes: big(parts[i]) }));

function blockCells(block) {
  let offset = 0n;
  return block.cells.map((cell) => {
    const shares = blockShares(cell);
    const start = offset;
    offset += sum(shares.map(({ bytes }) => bytes));
    const stretch = `${size(start)} to ${size(offset)}`;
    const tooltip = tooltipOf(() => [html("strong", {}, stretch), shareLines(shares)]);
    return html("div", { class: "cell", ...tooltip }, stretches(shares));
  });
}

function blockItem({ block, copies }) {
  const site = report.sites[block.site];
  const parts = blockShares(block.parts).filter(({ bytes }) => bytes);
  const figures = parts.map(({ label, bytes }) => `${size(bytes)} ${label}`).join(", ");
  const title = `${size(big(block.size))}, ${counted(big(block.count), "live allocation")}`;
  return html(
    "div",
    { class: "block" },
    html(
      "div",
      {},
      html("p", {}, html("strong", {}, title), copies > 1 && quiet(` · ${copies} alike`)),
      site && link(site.label, () => listSites([site], site.label)),
      html("p", { class: "hint" }, figures),
    ),
    html("div", { class: "cells", role: "img", "aria-label": figures }, blockCells(block)),
  );
}

function drawBlocks() {
  const { blocks, kind } = shown.moment;
  const distinct = new Map();
  for (const block of blocks) {
    const look = JSON.stringify(block);
    distinct.set(look, { block, copies: (distinct.get(look)?.copies ?? 0) + 1 });
  }
  const note = blocks.length
    ? "Addresses rise to the right. A block goes back to the card only when all of it is free."
    : ["peak", "exit", "oom"].includes(kind)
      ? "The report maps no block with waste at this moment."
      : "Blocks are mapped at the peak, at exit and when memory runs out.";
  fill(byId("block-legend"), blocks.length > 0 && BLOCK_PARTS.map(legendItem));
  fill(byId("block-list"), [...distinct.values()].map(blockItem), html("p", { class: "hint" }, note));
}
