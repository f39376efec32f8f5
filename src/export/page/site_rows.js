// The rows of the table of sites: which there are, and how one is drawn.

const SUMMED = ["used", "waste", "live_count", ...report.buckets];
const NOTHING = Object.fromEntries(SUMMED.map((name) => [name, 0n]));

// A library's function that says what a stack was for: its innermost Python one, or else the one
// that the user's code called. PyTorch's backward pass has neither, as it has threads of its own.
function purposeOf({ stack, kernel }) {
  const own = stack.findIndex((frame) => frame.own);
  const inner = own < 0 ? stack : stack.slice(0, own);
  const isBackward = (frame) => /Backward\d*::apply$/.test(frame.name);
  const telling = inner.find((frame) => frame.python) ?? stack[own - 1] ?? inner.find(isBackward);
  return telling?.name?.split("::").slice(-2).join("::") ?? kernel;
}

const lineOf = (site) => ({ label: site.label, call: callOf(site) });
const GROUPINGS = {
  stack: (site) => ({ ...lineOf(site), key: site.id, purpose: purposeOf(site) }),
  line: (site) => ({ ...lineOf(site), key: `${site.label}\n${callOf(site)}` }),
  library: ({ library, call }) => ({ key: library ?? call, label: library ?? call }),
};

function siteMatches(site, words) {
  const { label, call, library, kernel, key } = site;
  site.text ??= [label, call, library, kernel, key].join("\n").toLowerCase();
  return words.every(
    (word) => site.text.includes(word) || site.stack.some((frame) => frame.text.includes(word)),
  );
}

function withIdleSites(holdings) {
  const holders = new Set(holdings.map((holding) => holding.site));
  const isHere = ({ device }) => device === null || device === shown.device.ordinal;
  const idle = report.sites.filter((site) => !holders.has(site) && isHere(site));
  return [...holdings, ...idle.map((site) => ({ site, ...NOTHING }))];
}

function addUp(holdings) {
  const total = (valueOf) => sum(holdings.map(valueOf));
  return {
    ...Object.fromEntries(SUMMED.map((name) => [name, total((holding) => holding[name])])),
    calls: total(({ site }) => site.calls),
    failed: total(({ site }) => site.failed),
  };
}

function groupRows(holdings, grouping) {
  const rows = new Map();
  for (const holding of holdings) {
    const row = GROUPINGS[grouping](holding.site);
    if (!rows.has(row.key)) rows.set(row.key, { ...row, sites: [], holdings: [] });
    rows.get(row.key).sites.push(holding.site);
    rows.get(row.key).holdings.push(holding);
  }
  return [...rows.values()].map((row) => Object.assign(row, addUp(row.holdings)));
}

// A long run of native libraries' frames is folded, so that the user's own stand out.
function stackLines(stack) {
  const isNative = (frame) => !frame.own && !frame.python;
  const line = ({ label, path, own }) =>
    html("code", { class: own ? "own" : null, title: path }, label);
  const runs = [];
  stack.forEach((frame, i) => {
    if (i > 0 && isNative(frame) && isNative(stack[i - 1])) runs.at(-1).push(frame);
    else runs.push([frame]);
  });
  const folded = (run) =>
    html("details", {}, html("summary", {}, counted(run.length, "native frame")), run.map(line));
  return runs.map((run) => (run.length > 3 && runs.length > 1 ? folded(run) : run.map(line)));
}

function siteDetail(row) {
  const { calls, smallest, largest, asked, taken, kernel, key, stack } = row.sites[0];
  const each = smallest === largest ? exact(largest) : `${exact(smallest)} to ${exact(largest)}`;
  const facts = [
    `Over the run: ${counted(calls, "call")}${largest ? ` of ${each}` : ""}.`,
    asked > 0n && `Asked for ${size(asked)} in all.`,
    taken > 0n && `Took ${size(taken)} in all.`,
    kernel && `Kernel: ${kernel}.`,
  ];
  return [
    html("p", {}, facts.filter(Boolean).join(" "), " ", quiet(`Key ${key}`)),
    html("div", { class: "stack" }, stackLines(stack)),
  ];
}

const blankIfZero = (value, format) => (value === 0n ? "" : format(value));
const figureCells = (row) => [
  sizeCell(row.used),
  ["requested", "context", "waste"].map((name) =>
    sizeCell(row[name], blankIfZero(row[name], size)),
  ),
  ["live_count", "calls", "failed"].map((name) =>
    html("td", { class: "number" }, blankIfZero(row[name], grouped)),
  ),
];

// A row of one site opens to show its stack. A row of several leads to theirs.
function siteRow(row, mostUsed) {
  const isGroup = row.sites.length > 1;
  const open = ({ currentTarget: button }) => {
    if (isGroup) return listSites(row.sites, row.label);
    const line = button.closest("tr");
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = !wasOpen;
    if (wasOpen) return line.nextElementSibling.remove();
    const detail = html("td", { colspan: line.cells.length }, siteDetail(row));
    line.after(html("tr", { class: "detail" }, detail));
  };
  const button = dress(link(row.label, open), { "aria-expanded": isGroup ? null : false }, []);
  const aside = isGroup ? counted(row.sites.length, "stack") : row.purpose && `via ${row.purpose}`;
  const facts = [row.call, aside].filter(Boolean).join(" · ");
  const length = `width: ${(100 * Number(positive(row.used))) / Number(mostUsed || 1n)}%`;
  return html(
    "tr",
    { class: "site" },
    html("td", { class: "where", title: row.label }, button, html("p", { class: "hint" }, facts)),
    html("td", { class: "share" }, bar(bucketShares(row), length)),
    figureCells(row),
  );
}
