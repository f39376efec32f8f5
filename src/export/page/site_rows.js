// The rows of the table of sites: which there are, and how one is drawn.

const SUMMED = ["used", "waste", "live_count", ...report.buckets];
const NOTHING = Object.fromEntries(SUMMED.map((name) => [name, 0n]));

// A library's function that says what a stack was for: its innermost Python one, or else the one
// that the user's code called.
function purposeOf({ stack, kernel }) {
  const own = stack.findIndex((frame) => frame.own);
  const inner = own < 0 ? stack : stack.slice(0, own);
  return (inner.find((frame) => frame.python) ?? stack[own - 1])?.name ?? kernel;
}

const GROUPINGS = {
  stack: (site) => ({ key: site.id, label: site.label, call: callOf(site), purpose: purposeOf(site) }),
  line: (site) => ({ key: `${site.label}\n${callOf(site)}`, label: site.label, call: callOf(site) }),
  library: (site) => ({ key: site.library ?? site.call, label: site.library ?? site.call, call: "" }),
};

function siteMatches(site, words) {
  site.text ??= [site.label, site.call, site.library, site.kernel, site.key].join("\n").toLowerCase();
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

function siteDetail(row) {
  const { calls, smallest, largest, asked, taken, kernel, key, stack } = row.sites[0];
  const each = smallest === largest ? exact(largest) : `${exact(smallest)} to ${exact(largest)}`;
  const facts = [
    `Over the run: ${counted(calls, "call")}${largest ? ` of ${each}` : ""}.`,
    asked > 0n && `Asked for ${size(asked)} in all.`,
    taken > 0n && `Took ${size(taken)} in all.`,
    kernel && `Kernel: ${kernel}.`,
  ];
  const frameItem = ({ label, path, own }) =>
    html("li", { class: own ? "own" : null, title: path }, html("code", {}, label));
  return [
    html("p", {}, facts.filter(Boolean).join(" "), " ", quiet(`Key ${key}`)),
    html("ol", { class: "stack" }, stack.map(frameItem)),
  ];
}

const blankIfZero = (value, format) => (value === 0n ? "" : format(value));
const figureCells = (row) => [
  sizeCell(row.used),
  ["requested", "context", "waste"].map((name) => sizeCell(row[name], blankIfZero(row[name], size))),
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
    if (wasOpen) line.nextElementSibling.remove();
    else line.after(html("tr", { class: "detail" }, html("td", { colspan: line.cells.length }, siteDetail(row))));
  };
  const button = dress(link(row.label, open), { "aria-expanded": isGroup ? null : false }, []);
  const aside = isGroup ? counted(row.sites.length, "stack") : row.purpose && `via ${row.purpose}`;
  const length = `width: ${(100 * Number(positive(row.used))) / Number(mostUsed || 1n)}%`;
  return html(
    "tr",
    { class: "site" },
    html("td", { title: [row.label, aside].filter(Boolean).join(" ") }, button, " ", quiet(aside)),
    html("td", { title: row.call }, row.call),
    html("td", {}, bar(bucketShares(row), length)),
    figureCells(row),
  );
}
