// The verdict, the probabilities and the evidence.

import { across, brief, byId, element } from "./dom.js";

const MOST_SHOWN = 8;
const SHOWN_OF_MANY = 5;

function bar(name, from, to, figure, kind = "") {
  const fill = element("span", "fill", [], across(from, to));
  return element("li", kind, [
    element("bdi", "name", [name]),
    element("span", "track", [fill]),
    element("span", "figure", [figure]),
  ]);
}

function percent(share) {
  if (share < 0.001) return "<0.1%";
  return share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

function words({ status, label, value, probabilities }, model) {
  if (status === "silent") return ["Silence", "There is no sound in this recording."];
  if (status === "unknown") {
    return ["Unknown voice", "It is not close enough to anyone enrolled. If it had to be one of them:"];
  }
  if (value !== undefined) return [brief(value), `Estimated ${model.label}`];
  return [label, `Likeliest ${model.label}, at ${percent(probabilities[label])}`];
}

export function showAnswer(prediction, model) {
  const [verdict, remark] = words(prediction, model);
  byId("name").textContent = prediction.path;
  byId("verdict").textContent = verdict;
  byId("verdict").className = prediction.status;
  byId("remark").textContent = remark;

  const rows = Object.entries(prediction.probabilities ?? {})
    .sort((a, b) => b[1] - a[1])
    .map(([name, p]) => bar(name, 0, p, percent(p), name === prediction.label ? "chosen" : ""));
  const shown = rows.length > MOST_SHOWN ? SHOWN_OF_MANY : rows.length;
  byId("likeliest").replaceChildren(...rows.slice(0, shown));
  const others = byId("others");
  others.hidden = rows.length === shown;
  others.querySelector("summary").textContent = `The other ${rows.length - shown}`;
  others.querySelector("ol").replaceChildren(...rows.slice(shown));
}

export function showEvidence(why) {
  byId("evidence").hidden = !why;
  if (!why) return;
  const isValue = why.runner_up === null;
  const sizes = why.views.map((view) => view.contribution);
  const [low, high] = [Math.min(0, ...sizes), Math.max(0, ...sizes)];
  // A value can be in any unit, so its decimals follow its size.
  const decimals = isValue ? Math.min(Math.max(1 - Math.floor(Math.log10(high - low)), 0), 8) : 2;
  const signed = (n) => (n < 0 ? "−" : "+") + Math.abs(n).toFixed(decimals);
  byId("margin").textContent = isValue
    ? `From a typical recording’s ${brief(why.bias)} to ${brief(why.margin)}.`
    : `Log odds of ${why.label} over ${why.runner_up}: ${signed(why.margin)},` +
      ` from ${signed(why.bias)} for a typical recording.`;

  const at = (size) => (size - low) / (high - low || 1);
  byId("views").replaceChildren(
    ...why.views.map(({ name, contribution: size }) =>
      bar(name, at(Math.min(size, 0)), at(Math.max(size, 0)), signed(size), size < 0 ? "against" : "for"),
    ),
  );
  byId("neighbours").hidden = !why.nearest.length;
  byId("nearest").replaceChildren(
    ...why.nearest.map(({ label, similarity }) =>
      bar(label, 0, Math.max(similarity, 0), similarity.toFixed(2)),
    ),
  );
}
