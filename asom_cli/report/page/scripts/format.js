// Formatting of values in the units of the input columns.

const MISSING = "–";
const MILLISECONDS_PER_DAY = 86_400_000;
const numberFormatCache = new Map();

function formatNumber(value, options) {
  const key = JSON.stringify(options);
  if (!numberFormatCache.has(key)) numberFormatCache.set(key, new Intl.NumberFormat("en", { signDisplay: "negative", ...options }));
  return numberFormatCache.get(key).format(value);
}

const formatInteger = (value) => formatNumber(value, { maximumFractionDigits: 0 });
const formatCount = (count, noun = sampleNoun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
const isBinary = ({ kind }) => ["flag", "level", "word"].includes(kind);
const isTemporal = (kind) => ["date", "datetime", "time"].includes(kind);

// A fraction strictly between 0 and 1 is never rounded to 0% or 100%.
function formatPercent(fraction) {
  if (fraction < 1e-9 || fraction > 1 - 1e-9) return `${Math.round(100 * fraction)}%`;
  return fraction < 0.0005 ? "<0.1%" : fraction >= 0.9995 ? ">99.9%" : `${(100 * fraction).toFixed(1)}%`;
}

// Use enough decimals to resolve `scale` / 100, so that the values of one feature align.
function formatToScale(value, scale) {
  const decimals = Math.max(0, 2 - Math.floor(Math.log10(scale || Math.abs(value) || 100)));
  if (decimals > 8 || Math.abs(value) >= 1e15) return value ? value.toExponential(2) : "0";
  return formatNumber(value, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

// `value` is in days since 1970 for a date, and in hours for a time of day, which is shown modulo 24.
function formatTemporal(kind, value, withSeconds = false) {
  const resolution = kind === "date" ? MILLISECONDS_PER_DAY : withSeconds ? 1000 : 60_000;
  const timestamp = new Date(Math.round((value * MILLISECONDS_PER_DAY) / (kind === "time" ? 24 : 1) / resolution) * resolution);
  if (Number.isNaN(timestamp.getTime())) return MISSING;
  const [date, isoTime] = timestamp.toISOString().split("T");
  const time = isoTime.slice(0, timestamp.getUTCSeconds() ? 8 : 5);
  return { date, time, datetime: `${date} ${time}` }[kind];
}

// Format a mean, a median or an axis bound of `variable`.
function formatStatistic(variable, value) {
  const { kind, scale } = variable;
  if (Number.isNaN(value)) return MISSING;
  if (isBinary(variable)) return formatPercent(value);
  if (isTemporal(kind)) return formatTemporal(kind, value, scale < (kind === "time" ? 0.2 : 0.01));
  if (kind === "year") return String(Number(value.toFixed(1)));
  return formatToScale(value, scale) + (kind === "percent" ? "%" : "");
}

function formatStd({ kind, scale }, value) {
  if (Number.isNaN(value)) return MISSING;
  return formatToScale(value, scale) + ({ date: " days", datetime: " days", time: " h", percent: "%" }[kind] ?? "");
}

// Format the value of one row in one column.
function formatValue({ kind, levels }, value) {
  if (Number.isNaN(value)) return "missing";
  if (levels) return levels[value];
  if (isTemporal(kind)) return formatTemporal(kind, value, true);
  if (kind === "year" || (value && Math.abs(value) < 1e-6) || Math.abs(value) >= 1e15) return String(value);
  // More than 14 significant digits indicate floating-point error, not input precision.
  const isExact = Number(value.toPrecision(14)) === value || Math.abs(value) >= 1e7;
  return formatNumber(value, { maximumSignificantDigits: isExact ? 15 : 7 }) + (kind === "percent" ? "%" : "");
}
