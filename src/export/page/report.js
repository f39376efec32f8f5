// The data that html_data.c wrote, and which part of it is on show.
//
// Integers above 2^53 arrive as strings. Buckets and context items are arrays, in the order of
// `buckets` and `contextItems`. A holding is [site, live count, used, ...buckets], a point of the
// timeline [time, other processes, used, ...buckets], and a block's parts and each of its cells
// [live, padding, hole, never used].

const report = JSON.parse(byId("data").textContent);

const big = (value) => (value === null ? null : BigInt(value));
const named = (names, values) => Object.fromEntries(names.map((name, i) => [name, big(values[i])]));
const timeOf = (value) => (value === null ? null : Number(value));

// In the order in which they are stacked and listed.
const BUCKETS = ["context", ...report.buckets.filter((name) => name !== "context")];
const bucketShares = (figures) =>
  BUCKETS.map((name) => ({ colour: name, label: spaced(name), bytes: figures[name] }));

report.frames.forEach((frame) => {
  frame.text = `${frame.label}\n${frame.path ?? ""}`.toLowerCase();
});
report.sites.forEach((site, id) => {
  site.id = id;
  site.stack = site.stack.map((index) => report.frames[index]);
  for (const name of ["calls", "failed", "smallest", "largest", "asked", "taken"]) {
    site[name] = big(site[name]);
  }
});
for (const device of report.devices) {
  for (const timed of [...device.moments, ...device.failures]) timed.time = timeOf(timed.time);
}

const shown = { device: null, moment: null, holdings: [] };
const momentListeners = [];

function readHolding([site, live_count, used, ...buckets]) {
  const figures = named(report.buckets, buckets);
  const waste = figures.granularity + figures.fragmentation;
  const totals = { live_count: big(live_count), used: big(used), waste };
  return { site: report.sites[site], ...totals, ...figures };
}

function showMoment(device, moment) {
  Object.assign(shown, { device, moment, holdings: moment.holdings.map(readHolding) });
  hideTooltip();
  momentListeners.forEach((listener) => listener());
}

// As --at understands it: the last moment of that name.
const findMoment = (device, name) =>
  device.moments.findLast((moment) => (moment.name ?? moment.kind) === name);

function momentName(moment) {
  const names = { oom: "out of memory", meminfo: "free memory read" };
  return moment.name ?? names[moment.kind] ?? moment.kind;
}

const callOf = (site) => (site.own ? site.call : `${site.library} ${site.call}`);
