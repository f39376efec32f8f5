// The timeline's data, zoom, cursor and legend.

const timeline = { device: null, points: [], zoom: null, plot: null, cursor: 0, dragStart: null };
const CARD_LAYERS = { reserved: "driver's reserve", others: "other processes" };

function readPoints(device) {
  return device.timeline.map(([time, others, used, ...buckets]) => ({
    time: Number(time),
    reserved: big(device.reserved),
    others: big(others),
    used: big(used),
    free: device.total ? big(device.total) - sum([device.reserved, others, used].map(big)) : null,
    ...named(report.buckets, buckets),
  }));
}

// From just before the first point: a program may load for a long time before it uses the card.
function wholeRun(points) {
  const first = points[0].time;
  const last = Math.max(points.at(-1).time, Number(report.process.duration), first + 1000);
  return [Math.max(0, first - (last - first) / 50), last + (last - first) / 100];
}

const pointAt = (points, time) =>
  Math.max(0, points.findLastIndex((point) => point.time <= time));
const layerShare = (name, point) => ({
  colour: name,
  label: CARD_LAYERS[name] ?? spaced(name),
  bytes: point?.[name],
});

function drawTimeline() {
  if (timeline.device !== shown.device) {
    Object.assign(timeline, { device: shown.device, points: readPoints(shown.device), zoom: null });
  }
  const chart = byId("chart");
  byId("timeline-reset").hidden = !timeline.zoom;
  if (timeline.points.length === 0) {
    timeline.plot = null;
    fill(chart, quiet("The report has no timeline for this device."));
    fill(byId("chart-legend"));
    return;
  }
  const all = timeline.points;
  const [from, to] = timeline.zoom ?? wholeRun(all);
  const points = all.slice(pointAt(all, from), pointAt(all, to) + 1);
  const wholeCard = [...Object.keys(CARD_LAYERS), ...BUCKETS, "free"];
  const names = byId("whole-card").checked ? wholeCard : BUCKETS;
  const layers = names.filter((name) => all.some((point) => point[name]));
  const hasNegative = all.some((point) => point.unattributed < 0n);
  const room = { width: Math.max(chart.clientWidth, 200), height: chart.clientHeight };
  timeline.plot = scalePlot({ points, layers, from, to, hasNegative, ...room });
  fill(chart, drawPlot(timeline.plot));
  fill(
    byId("chart-legend"),
    layers.map((name) => legendItem(layerShare(name))),
    hasNegative && html("span", {}, "— used"),
    shown.device.failures.length > 0 &&
      html("span", {}, html("span", { class: "failure-key" }, "✕"), " failed call"),
  );
}

function zoomTimeline(stretch) {
  timeline.zoom = stretch && [stretch[0], Math.max(stretch[1], stretch[0] + 1000)];
  hideTooltip();
  drawTimeline();
}

function showCursor(time, index, clientY) {
  const { points, layers, x, from, to } = timeline.plot;
  const point = points[index];
  timeline.cursor = index;
  dress(byId("cursor"), { x1: x(time), x2: x(time), visibility: "visible" }, []);
  const used = time < point.time ? 0n : point.used;
  showTooltip(byId("chart").getBoundingClientRect().left + x(time), clientY, [
    html("strong", {}, pair(clock(time, (to - from) / 500), `${size(used)} used`)),
    time >= point.time && shareLines(layers.map((name) => layerShare(name, point)).reverse()),
  ]);
}

function hideCursor() {
  byId("cursor")?.setAttribute("visibility", "hidden");
  hideTooltip();
}

const chartX = (event) => event.clientX - byId("chart").getBoundingClientRect().left;

function onChartMove(event) {
  const { plot, dragStart } = timeline;
  const time = plot.timeAt(chartX(event));
  showCursor(time, pointAt(plot.points, time), event.clientY);
  if (dragStart !== null) {
    const [left, right] = [plot.x(dragStart), plot.x(time)].sort(compare);
    dress(byId("selection"), { x: left, width: right - left }, []);
  }
}

function onChartPress(event) {
  if (event.button !== 0) return;
  timeline.dragStart = timeline.plot.timeAt(chartX(event));
  byId("chart").setPointerCapture(event.pointerId);
}

function onChartRelease(event) {
  const { plot, dragStart } = timeline;
  if (dragStart === null) return;
  const stretch = [dragStart, plot.timeAt(chartX(event))].sort(compare);
  const isDrag = event.type === "pointerup" && plot.x(stretch[1]) - plot.x(stretch[0]) > 4;
  timeline.dragStart = null;
  zoomTimeline(isDrag ? stretch : timeline.zoom);
}

function onChartKey(event) {
  const { points, from, to } = timeline.plot;
  const last = points.length - 1;
  const at = Math.min(timeline.cursor, last);
  const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
  if (next !== undefined) {
    const index = Math.min(Math.max(next, 0), last);
    showCursor(points[index].time, index, byId("chart").getBoundingClientRect().top);
    event.preventDefault();
  } else if (event.key === "+" && !event.ctrlKey && !event.metaKey) {
    const middle = Math.max(points[at].time, from);
    zoomTimeline([(from + middle) / 2, (middle + to) / 2]);
    timeline.cursor = pointAt(timeline.plot.points, middle);
  } else if (event.key === "Escape") {
    zoomTimeline(null);
  }
}

function startTimeline() {
  const withPlot = (listener) => (event) => timeline.plot && listener(event);
  const listeners = {
    pointermove: withPlot(onChartMove),
    pointerdown: withPlot(onChartPress),
    pointerup: withPlot(onChartRelease),
    pointercancel: withPlot(onChartRelease),
    keydown: withPlot(onChartKey),
    pointerleave: hideCursor,
    blur: hideCursor,
  };
  dress(byId("chart"), listeners, []);
  byId("whole-card").addEventListener("change", drawTimeline);
  byId("timeline-reset").addEventListener("click", () => zoomTimeline(null));
  new ResizeObserver(drawTimeline).observe(byId("chart"));
  momentListeners.push(drawTimeline);
}
