// Building blocks. Text enters the page only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);

// Children may be nested in arrays; null, undefined and false are left out.
function fill(node, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) fragment.append(child);
  }
  node.replaceChildren(fragment);
  return node;
}

// An attribute whose value is a function is a listener for the event of that name.
function dress(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null) node.setAttribute(name, value);
  }
  return children.length ? fill(node, children) : node;
}

const html = (tag, attributes = {}, ...children) =>
  dress(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const quiet = (...children) => html("span", { class: "quiet" }, children);
const link = (text, click) => html("button", { type: "button", class: "link", click }, text);
const sizeCell = (bytes, text = size(bytes)) =>
  html("td", { class: "number", title: exact(bytes) }, text);

const HATCHED = new Set(["fragmentation", "pool_cache", "unattributed", "others"]);

// `colour` names a variable of theme.css.
function painted(tag, colour, { class: name = "", style = "", ...attributes }, ...children) {
  const look = {
    class: `paint ${HATCHED.has(colour) ? "hatched" : ""} ${name}`,
    style: `--paint: var(--${colour}); ${style}`,
  };
  return html(tag, { ...look, ...attributes }, children);
}

const swatch = (colour) => painted("span", colour, { class: "swatch" });
const legendItem = ({ colour, label }) => html("span", {}, swatch(colour), label);

// Each share is {colour, label, bytes}.
function stretches(shares) {
  const whole = Number(sum(shares.map(({ bytes }) => positive(bytes))));
  return shares
    .filter(({ bytes }) => bytes > 0n)
    .map(({ colour, bytes }) =>
      painted("span", colour, { style: `flex-grow: ${(1000 * Number(bytes)) / whole}` }),
    );
}

const pair = (label, value) =>
  html("div", { class: "pair" }, html("span", {}, label), html("span", {}, value));
const shareLines = (shares) =>
  shares.filter(({ bytes }) => bytes).map((share) => pair(legendItem(share), size(share.bytes)));

function showTooltip(x, y, content) {
  const tooltip = fill(byId("tooltip"), content);
  Object.assign(tooltip.style, { left: 0, top: 0 });
  tooltip.hidden = false;
  const place = (at, length, room) =>
    `${Math.max(4, at + 14 + length < room ? at + 14 : at - 14 - length)}px`;
  const { clientWidth, clientHeight } = document.documentElement;
  Object.assign(tooltip.style, {
    left: place(x, tooltip.offsetWidth, clientWidth),
    top: place(y, tooltip.offsetHeight, clientHeight),
  });
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

// Listeners that show `content()` under the pointer, or by the node when a key brings focus to it.
const tooltipOf = (content) => ({
  pointermove: (event) => {
    event.stopPropagation();
    showTooltip(event.clientX, event.clientY, content());
  },
  focus: ({ target }) => {
    const box = target.getBoundingClientRect();
    if (target.matches(":focus-visible")) showTooltip(box.left, box.bottom - 10, content());
  },
  pointerleave: hideTooltip,
  blur: hideTooltip,
});

function bar(shares, style = null) {
  const tooltip = tooltipOf(() => shareLines(shares));
  return html("div", { class: "bar", style, "aria-hidden": true, ...tooltip }, stretches(shares));
}
