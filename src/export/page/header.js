// What the report is of, how far it can be trusted, and the choice of device, moment and theme.

function drawCaveats(lines) {
  const caveat = (line) => {
    const [, label, text] = /^(\w[\w ]*:)?(.*)$/s.exec(line);
    return html("p", { class: "caveat" }, label && html("strong", {}, label), text);
  };
  fill(byId("caveats"), lines.map(caveat));
}

function drawProcess() {
  const { title, rank, pid, host, start, command, settings, tool } = report.process;
  const name = rank === null ? title : `${title}, rank ${rank}`;
  document.title = `${name} · cumemtrace`;
  fill(byId("title"), name);
  const facts = [
    pid !== null && `pid ${pid}`,
    host && `on ${host}`,
    start && `started ${start.replace(/T([\d:]+).*/, " $1 UTC")}`,
    tool && `recorded by cumemtrace ${tool}`,
  ];
  fill(
    byId("run"),
    html("p", {}, html("code", {}, [...settings, ...command].join(" "))),
    html("p", {}, facts.filter(Boolean).join(" · ")),
  );
  drawCaveats(report.caveats);
}

function drawChoices() {
  const { device, moment } = shown;
  const { driver, cuda, duration } = report.process;
  const label = (each) => `${momentName(each)} · ${clock(each.time)} · ${size(big(each.used))}`;
  fill(byId("moment"), device.moments.map((each) => html("option", {}, label(each))));
  byId("moment").selectedIndex = device.moments.indexOf(moment);
  byId("device").selectedIndex = report.devices.indexOf(device);
  const facts = [
    `Device ${device.ordinal}: ${device.name ?? "unknown card"}`,
    driver && `driver ${driver}`,
    cuda && `CUDA ${cuda}`,
    duration !== null && `ran for ${clock(timeOf(duration))}`,
  ];
  fill(byId("about"), facts.filter(Boolean).join(" · "));
  document.querySelectorAll(".moment-phrase").forEach((node) => fill(node, moment.phrase));
  drawCaveats([...report.caveats, ...moment.caveats]);
}

function startChoices() {
  const label = ({ ordinal, moments }) => `${ordinal} · peak ${size(big(moments[0].used))}`;
  fill(byId("device"), report.devices.map((device) => html("option", {}, label(device))));
  byId("device-choice").hidden = report.devices.length < 2;
  byId("device").addEventListener("change", ({ target }) => {
    const device = report.devices[target.selectedIndex];
    const same = findMoment(device, shown.moment.name ?? shown.moment.kind);
    showMoment(device, same ?? device.moments[0]);
  });
  byId("moment").addEventListener("change", ({ target }) =>
    showMoment(shown.device, shown.device.moments[target.selectedIndex]),
  );
  momentListeners.push(drawChoices);
}

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const setDark = (dark) => {
    dataset.theme = dark ? "dark" : "light";
    fill(byId("theme"), dark ? "Light theme" : "Dark theme");
  };
  setDark(system.matches);
  system.addEventListener("change", () => setDark(system.matches));
  byId("theme").addEventListener("click", () => setDark(dataset.theme !== "dark"));
}
