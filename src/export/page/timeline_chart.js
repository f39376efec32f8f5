// Draws the timeline. A plot is {points, layers, from, to, width, height}: the points in view, the
// names of the figures to stack, and the stretch of time.

const MARGIN = { left: 62, right: 14, top: 30, bottom: 22 };

function timeStep(span, ticks) {
  const least = Math.max(1, span / ticks);
  const decade = 10 ** Math.floor(Math.log10(least));
  const minutes = [1, 2, 5, 10, 30, 60, 120, 360].map((count) => count * 60e9);
  const steps = least > 20e9 ? minutes : [1, 2, 5, 10].map((factor) => factor * decade);
  return steps.find((step) => step >= least) ?? Math.ceil(least / 43200e9) * 43200e9;
}

function ticksOf(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

function scalePlot(plot) {
  const { points, layers, from, to, width, height } = plot;
  const heightOf = (point) => Number(sum(layers.map((name) => positive(point[name]))));
  const top = 1.04 * points.reduce((most, point) => Math.max(most, heightOf(point)), 1);
  const [left, right, base] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
  const within = (share) => Math.min(1, Math.max(0, share));
  return {
    ...plot,
    top,
    left,
    right,
    base,
    x: (time) => left + (right - left) * within((time - from) / (to - from)),
    y: (bytes) => base - (base - MARGIN.top) * within(bytes / top),
    timeAt: (x) => from + (to - from) * within((x - left) / (right - left)),
  };
}

function axes({ from, to, top, left, right, base, x, y }) {
  const step = timeStep(to - from, Math.max(2, (right - left) / 110));
  const times = ticksOf(from, to, step).filter((time) => x(time) < right - 18);
  return [
    ticksOf(0, top, 2 ** Math.max(0, Math.ceil(Math.log2(top / 6)))).map((bytes) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(bytes), y2: y(bytes) }),
      svg("text", { x: left - 7, y: y(bytes) + 4, "text-anchor": "end" }, size(BigInt(bytes))),
    ]),
    times.map((time) => [
      svg("line", { class: "grid", x1: x(time), x2: x(time), y1: base, y2: base + 5 }),
      svg("text", { x: x(time), y: base + 17, "text-anchor": "middle" }, clock(time, step)),
    ]),
  ];
}

// Each point holds until the next, so an edge is a staircase.
function staircase({ points, x, y, right }, levels) {
  const steps = points.map(({ time }, i) => `H${x(time).toFixed(1)}V${y(levels[i]).toFixed(1)}`);
  return `M${x(points[0].time)} ${y(0)}${steps.join("")}H${right}`;
}

// Each area reaches down to the axis, and the lower ones are painted over it.
function areas(plot) {
  let levels = plot.points.map(() => 0);
  const shapes = plot.layers.map((name) => {
    levels = plot.points.map((point, i) => levels[i] + Number(positive(point[name])));
    const d = `${staircase(plot, levels)}V${plot.base}Z`;
    return [
      svg("path", { d, style: `fill: var(--${name})`, "data-layer": name }),
      HATCHED.has(name) && svg("path", { d, fill: "url(#hatch)" }),
    ];
  });
  return shapes.reverse();
}

function hatchPattern() {
  const tile = { width: 5, height: 5, patternUnits: "userSpaceOnUse" };
  return svg(
    "pattern",
    { id: "hatch", patternTransform: "rotate(45)", ...tile },
    svg("line", { class: "hatch", y2: 5 }),
  );
}

// The stack has no room for a negative bucket, so it is then higher than what was used.
function usedLine(plot) {
  const below = ({ reserved, others }) =>
    plot.layers.includes("free") ? sum([reserved, others]) : 0n;
  const levels = plot.points.map((point) => Number(sum([point.used, below(point)])));
  return svg("path", { class: "used", d: staircase(plot, levels) });
}

const isInView = ({ from, to }, { time }) => time !== null && time >= from && time <= to;

// The chosen moment is named first, then the others while there is room.
function flags(plot) {
  const moments = new Set([shown.moment, ...shown.device.moments]);
  const taken = [];
  const flag = (moment) => {
    const x = plot.x(moment.time);
    const name = momentName(moment).replace(/^(.{20}).{2,}/u, "$1…");
    const half = 3.3 * name.length + 4;
    const middle = Math.min(Math.max(x, half), plot.width - half);
    const fits = taken.every((other) => Math.abs(other.middle - middle) > other.half + half);
    const hasName = fits && (moment.kind !== "meminfo" || moment === shown.moment);
    if (hasName) taken.push({ middle, half });
    const tooltip = () =>
      pair(`${momentName(moment)} at ${clock(moment.time)}`, size(big(moment.used)));
    return svg(
      "g",
      {
        class: moment === shown.moment ? "flag chosen" : "flag",
        pointerdown: (event) => event.stopPropagation(),
        click: () => showMoment(shown.device, moment),
        ...tooltipOf(tooltip),
      },
      svg("line", { x1: x, x2: x, y1: MARGIN.top - 8, y2: plot.base }),
      svg("circle", { cx: x, cy: MARGIN.top - 8, r: 4.5 }),
      hasName && svg("text", { x: middle, y: 11, "text-anchor": "middle" }, name),
    );
  };
  return [...moments].filter((moment) => isInView(plot, moment)).map(flag).reverse();
}

function failureMarks(plot) {
  const mark = ({ time, api, asked, site, result }) => {
    const tooltip = () => [
      html("strong", {}, `${api ?? "A call"} failed at ${clock(time)}`),
      asked !== 0 && pair("asked for", exact(big(asked))),
      html("p", {}, report.sites[site]?.label),
      quiet(result),
    ];
    const d = `M${plot.x(time) - 4} ${MARGIN.top + 1}l8 8m0 -8l-8 8`;
    return svg("path", { class: "failure", d, ...tooltipOf(tooltip) });
  };
  return shown.device.failures.filter((failure) => isInView(plot, failure)).map(mark);
}

function drawPlot(plot) {
  const span = { y: MARGIN.top, height: plot.base - MARGIN.top };
  return svg(
    "svg",
    {},
    hatchPattern(),
    axes(plot),
    areas(plot),
    plot.hasNegative && usedLine(plot),
    svg("rect", { id: "selection", class: "selection", ...span, width: 0 }),
    svg("line", { id: "cursor", class: "cursor", y1: span.y, y2: plot.base, visibility: "hidden" }),
    flags(plot),
    failureMarks(plot),
  );
}
