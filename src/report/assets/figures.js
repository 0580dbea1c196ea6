/* Figures as figures.c writes them, and back again; and elements. */
/* exported element, figureFormats, figureOf */

const UNITS_S = { d: 86400, h: 3600, m: 60, s: 1 };
const PREFIXES = "MGTP";

/* Text among the children stays text. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const numberFormats = new Map();

function withDecimals(value, most, least = 0) {
  const key = `${most} ${least}`;
  if (!numberFormats.has(key)) {
    numberFormats.set(key, new Intl.NumberFormat("en-US", {
      minimumFractionDigits: least, maximumFractionDigits: most, roundingMode: "halfEven",
    }));
  }
  return numberFormats.get(key).format(value);
}

function numberText(value) {
  if (value >= 10) return withDecimals(value, value >= 100 ? 0 : 1);
  return withDecimals(value, value >= 0.1 ? 2 : 4);
}

/* Its two largest units. */
function durationText(seconds) {
  if (seconds < 10) return `${numberText(seconds)}s`;
  let left = Math.round(seconds);
  const parts = Object.entries(UNITS_S).map(([letter, length]) => {
    const count = Math.floor(left / length);
    left %= length;
    return count ? count + letter : "";
  });
  const first = parts.findIndex(Boolean);
  return parts.slice(first, first + 2).join("");
}

const figureFormats = {
  number: numberText,
  duration: durationText,
  fraction: (value) => (value > 0 && value < 5e-4 ? "\x3c0.1%" : `${withDecimals(100 * value, 1)}%`),
  money: (value, decimals) => {
    const coins = Math.round(value * 10 ** decimals * (1 + 1e-15));
    return withDecimals(coins / 10 ** decimals, decimals, decimals);
  },
};

/* What a cell sorts by: a number, a duration, a size or a date. NaN if it has none. */
function figureOf(text) {
  const bare = text.replace(/[,<+]/g, "");
  if (/^\d{4}-\d\d-\d\d/.test(bare)) return Number(bare.replace(/\D/g, ""));
  if (/^-?([\d.]+[dhms])+$/.test(bare)) {
    const parts = bare.match(/[\d.]+[dhms]/g);
    const seconds = parts.reduce((sum, part) => sum + parseFloat(part) * UNITS_S[part.slice(-1)], 0);
    return bare.startsWith("-") ? -seconds : seconds;
  }
  return parseFloat(bare) * 1024 ** Math.max(0, PREFIXES.indexOf(bare.slice(-1)));
}
