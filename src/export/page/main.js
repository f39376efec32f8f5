// Starts the page on the moment that `export` was given, on the device that is then the fullest.

function openingChoice() {
  const choices = report.devices.flatMap((device) =>
    device.moments.filter((moment) => moment.opening).map((moment) => ({ device, moment })),
  );
  return choices.sort((a, b) => compare(big(b.moment.used), big(a.moment.used)))[0];
}

function showNoDevice() {
  fill(byId("about"), "The process used no device.");
  const unused = "nav, #device-choice, #moment-choice, #overview, #flame, #sites, #blocks";
  document.querySelectorAll(unused).forEach((node) => (node.hidden = true));
}

function start() {
  startTheme();
  drawProcess();
  drawFindings();
  const opening = openingChoice();
  if (!opening) return showNoDevice();
  startChoices();
  momentListeners.push(drawBreakdown, drawBlocks);
  startTimeline();
  startFlame();
  startSites();
  showMoment(opening.device, opening.moment);
}

start();
