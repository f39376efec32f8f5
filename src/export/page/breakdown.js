// The bars, and the accounts from the card's total down to the free figure.

const NOTES = {
  requested: "live allocations, as asked for",
  context: "the driver's own, for this process",
  granularity: "lost to rounding up",
  fragmentation: "freed, but in a block still in use",
  pool_cache: "idle in memory pools",
  unattributed: "no call explains it",
  local_memory: "a stack for every possible thread",
  modules: "loaded kernels and their data",
  device_heap: "for malloc in kernels",
  page_tables: "for pinned and mapped memory",
};

function accountRow({ label, bytes, colour, depth = 0, kind = null, share = "", note = "" }) {
  const key = colour ? swatch(colour) : html("span", { class: "swatch" });
  return html(
    "tr",
    { class: kind },
    html("th", { scope: "row", style: `--depth: ${depth}` }, key, label),
    sizeCell(bytes),
    html("td", { class: "number quiet" }, share),
    html("td", { class: "note" }, note),
  );
}

function neighbourRows(moment) {
  const rows = moment.neighbours.map(({ label, bytes }) => ({ label, bytes: big(bytes) }));
  const rest = (big(moment.others) ?? 0n) - sum(rows.map(({ bytes }) => bytes));
  if (rows.length && rest > 0n) rows.push({ label: "not listed", bytes: rest });
  return rows.map((row) => ({ ...row, depth: 1, kind: "part" }));
}

function requestedShares(moment, requested) {
  const cached = big(moment.cached);
  if (!cached) return [{ colour: "requested", label: "requested", bytes: requested }];
  return [
    { colour: "requested", label: "in use", bytes: requested - cached },
    { colour: "cached", label: `cached by ${moment.cacheOwner}`, bytes: cached },
  ];
}

function partsOf(bucket, moment, bytes) {
  if (bucket === "requested" && moment.cached) return requestedShares(moment, bytes);
  if (bucket !== "context") return [];
  return Object.entries(named(report.contextItems, moment.context))
    .filter(([, itemBytes]) => itemBytes)
    .map(([name, itemBytes]) => ({ label: spaced(name), bytes: itemBytes, note: NOTES[name] }));
}

function bucketRows(moment, { colour: bucket, label, bytes }) {
  const askedManaged = bucket === "managed" && big(moment.managedAsked);
  if (bytes === 0n && bucket !== "requested" && !askedManaged) return [];
  const parts = partsOf(bucket, moment, bytes);
  const row = {
    label,
    bytes,
    colour: parts[0]?.colour ? null : bucket,
    depth: 1,
    share: percent(bytes, big(moment.used)),
    note: askedManaged ? `on the card, of ${size(askedManaged)} asked` : NOTES[bucket],
  };
  return [row, ...parts.map((part) => ({ ...part, depth: 2, kind: "part" }))];
}

function drawBreakdown() {
  const { device, moment } = shown;
  const buckets = bucketShares(named(report.buckets, moment.buckets));
  const ours = buckets.flatMap((share) =>
    share.colour === "requested" ? requestedShares(moment, share.bytes) : share,
  );
  const reserved = { colour: "reserved", label: "Driver's reserve", bytes: big(device.reserved) };
  const others = { colour: "others", label: "Other processes", bytes: big(moment.others) };
  const free = { colour: "free", label: "Free", bytes: big(moment.free) };
  const listed = moment.listed ? `nvidia-smi shows ${size(big(moment.listed))}` : "";
  const imported = { label: "Imported", bytes: big(moment.imported), kind: "part" };
  const rows = [
    { label: "Card total", bytes: big(device.total) },
    reserved.bytes !== null && { ...reserved, label: `− ${reserved.label}` },
    { ...others, label: `− ${others.label}` },
    ...neighbourRows(moment),
    { label: "− This process", bytes: big(moment.used), kind: "sum", note: listed },
    ...buckets.flatMap((share) => bucketRows(moment, share)),
    { ...free, label: "= Free", kind: "sum" },
    imported.bytes > 0n && { ...imported, note: "another process's; not in the sum" },
  ];
  fill(byId("headline"), `${size(big(moment.used))} used ${moment.phrase}`);
  const card = [reserved, others, ...ours, free];
  fill(byId("bars"), quiet("card"), bar(card), quiet("process"), bar(ours));
  fill(byId("accounts"), rows.filter(Boolean).map(accountRow));
}
