// Figures as text. Sizes and counts are BigInts, or null where they are not known.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

const sum = (values) => values.reduce((total, value) => total + (value ?? 0n), 0n);
const compare = (a, b) => (a > b) - (a < b);
const positive = (bytes) => (bytes > 0n ? bytes : 0n);
const spaced = (name) => name.replaceAll("_", " ");
const grouped = (number) => number?.toLocaleString("en-US") ?? "unknown";
const exact = (bytes) => (bytes === null ? "unknown" : `${grouped(bytes)} B`);
const counted = (count, noun) => `${grouped(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

// Rounds as the command line does.
function size(bytes) {
  if (bytes === null) return "unknown";
  if (bytes < 0n) return `-${size(-bytes)}`;
  const unit = Math.min(Math.floor((bytes.toString(2).length - 1) / 10), UNITS.length - 1);
  const one = 1n << BigInt(10 * unit);
  const decimals = bytes % one === 0n ? 0 : unit >= 3 ? 2 : 1;
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const options = { ...digits, useGrouping: false, roundingMode: "halfEven" };
  return `${(Number(bytes) / Number(one)).toLocaleString("en-US", options)} ${UNITS[unit]}`;
}

function percent(part, whole) {
  if (!(part > 0n && whole > 0n)) return "";
  const share = (100 * Number(part)) / Number(whole);
  return share < 1 ? "<1%" : `${share.toFixed(0)}%`;
}

// `step` is the smallest difference, in nanoseconds, that must show.
function clock(nanoseconds, step = 1e6) {
  if (nanoseconds === null) return "an unknown time";
  const decimals = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(step))));
  const seconds = (nanoseconds / 1e9).toFixed(decimals);
  if (seconds < 100) return `${seconds} s`;
  const rest = (seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  const minutes = String(Math.floor(seconds / 60) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${minutes}:${rest}`;
}
