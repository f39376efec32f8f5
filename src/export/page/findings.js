// The findings, each with a way to its sites.

function showFindingSites(finding) {
  const device = report.devices.find(({ ordinal }) => ordinal === finding.device) ?? shown.device;
  showMoment(device, findMoment(device, finding.moment) ?? device.moments[0]);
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
