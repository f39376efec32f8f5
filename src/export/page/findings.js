// The findings, each with a way to its sites.

// Several moments may have the name that a finding gives: take that at which its sites hold most.
function momentOf(finding, device) {
  const heldAt = ({ holdings }) =>
    sum(holdings.filter(([site]) => finding.sites.includes(site)).map(([, , used]) => big(used)));
  const namesakes = device.moments.filter(({ name, kind }) => (name ?? kind) === finding.moment);
  return namesakes.sort((a, b) => compare(heldAt(a), heldAt(b))).at(-1) ?? device.moments[0];
}

function showFindingSites(finding) {
  const device = report.devices.find(({ ordinal }) => ordinal === finding.device) ?? shown.device;
  showMoment(device, momentOf(finding, device));
  listSites(finding.sites.map((id) => report.sites[id]), `${finding.rule} finding`);
}

function findingItem(finding) {
  const { rule, key, severity, bytes, device, message, advice, sites } = finding;
  const facts = [
    bytes && size(big(bytes)),
    report.devices.length > 1 && device !== null && `device ${device}`,
  ];
  const tone = ["error", "warning"].includes(severity) ? severity : "";
  return html(
    "article",
    { class: `finding ${tone}` },
    html(
      "div",
      {},
      html("h3", { title: `check --ignore ${key}` }, rule),
      html("span", { class: "severity" }, severity),
      quiet(facts.filter(Boolean).map((fact) => ` · ${fact}`)),
    ),
    html(
      "div",
      {},
      html("p", {}, message),
      quiet(advice, " "),
      sites.length > 0 && link("Show the sites", () => showFindingSites(finding)),
    ),
  );
}

function drawFindings() {
  const items = report.findings.map(findingItem);
  fill(byId("finding-list"), items.length ? items : quiet("None."));
}
