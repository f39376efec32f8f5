// The table of sites: its search, order and pages.

const FIRST_ROWS = 12;
const MORE_ROWS = 100;
const COLUMNS = [
  { name: "label", title: "Where", isText: true },
  {},
  { name: "used", title: "Used" },
  { name: "requested", title: "Requested" },
  { name: "context", title: "Context" },
  { name: "waste", title: "Waste" },
  { name: "live_count", title: "Live" },
  { name: "calls", title: "Calls" },
  { name: "failed", title: "Failed" },
];

const table = { rows: [], limit: FIRST_ROWS, order: "used", ascending: false, pick: null };

function drawSiteRows() {
  const { rows, limit, order, ascending } = table;
  const direction = ascending ? 1 : -1;
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const inOrder = COLUMNS.find((column) => column.name === order).isText ? byText : compare;
  rows.sort((a, b) => direction * inOrder(a[order], b[order]));
  const mostUsed = rows.reduce((most, row) => (row.used > most ? row.used : most), 0n);
  const { tHead, tBodies } = byId("site-table");
  COLUMNS.forEach(({ name }, i) => {
    tHead.rows[0].cells[i].ariaSort = name !== order ? null : ascending ? "ascending" : "descending";
  });
  fill(tBodies[0], rows.slice(0, limit).map((row) => siteRow(row, mostUsed)));
  byId("site-more").hidden = rows.length <= limit;
  const status = `${grouped(Math.min(limit, rows.length))} of ${counted(rows.length, "row")}`;
  fill(byId("site-status"), rows.length ? status : "No site matches.");
}

function drawSites() {
  const { pick } = table;
  const words = byId("site-search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const all = byId("site-idle").checked || pick ? withIdleSites(shown.holdings) : shown.holdings;
  const isWanted = ({ site }) => (!pick || pick.sites.has(site)) && siteMatches(site, words);
  const holdings = all.filter(isWanted);
  table.rows = groupRows(holdings, byId("site-grouping").value);
  table.limit = FIRST_ROWS;
  fill(byId("site-pick"), pick && `Only: ${pick.name.slice(0, 40)} ✕`).hidden = !pick;
  const label = html("td", { colspan: 2 }, `Total of ${counted(holdings.length, "site")}`);
  fill(byId("site-table").tFoot, html("tr", {}, label, figureCells(addUp(holdings))));
  drawSiteRows();
}

// Narrows the table to `sites`, which `name` describes, and goes to it.
function listSites(sites, name) {
  table.pick = { sites: new Set(sites), name };
  byId("site-search").value = "";
  byId("site-grouping").value = "stack";
  drawSites();
  const first = byId("site-table").querySelector(".site button");
  if (table.rows.length === 1) first.click();
  byId("sites").scrollIntoView();
  first?.focus({ preventScroll: true });
}

function titleCell({ name, title, isText }) {
  const sort = () => {
    table.ascending = table.order === name ? !table.ascending : Boolean(isText);
    table.order = name;
    drawSiteRows();
  };
  const attributes = { scope: "col", class: isText ? null : "number" };
  return html(name ? "th" : "td", attributes, name && link(title, sort));
}

function startSites() {
  fill(byId("site-table").tHead, html("tr", {}, COLUMNS.map(titleCell)));
  for (const id of ["site-search", "site-idle", "site-grouping"]) {
    byId(id).addEventListener("input", drawSites);
  }
  byId("site-pick").addEventListener("click", () => {
    table.pick = null;
    drawSites();
    byId("site-search").focus();
  });
  byId("site-more").addEventListener("click", () => {
    table.limit += MORE_ROWS;
    drawSiteRows();
  });
  momentListeners.push(drawSites);
}
