// Text enters the page only as text nodes, so markup in a label or a file name does nothing.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, children = [], style = {}) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  Object.assign(made.style, style);
  return made;
}

/** A position across the parent, from and to fractions of its width. */
export const across = (from, to) => ({ left: `${100 * from}%`, width: `${100 * (to - from)}%` });

export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

export const brief = (number) => String(Number(number.toPrecision(3))).replace("-", "−");
