// The waveform, with its labelled spans above and each moment's evidence below.

import { across, brief, byId, clock, element } from "./dom.js";

const COLOURS = 8;
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];
const MOST_TICKS = 6;
const player = byId("player");
let length = 0;

function nameOf({ status, label, value }) {
  if (status !== "ok") return status === "silent" ? "silence" : "unknown voice";
  return value === undefined ? label : brief(value);
}

/** The class that colours a span. The recording's own answer gets the first colour. */
function colouring(spans, answer) {
  const labels = [...new Set([answer, ...spans.map((span) => span.label)])].filter((l) => l !== null);
  return ({ status, label, value }) => {
    if (status !== "ok") return status;
    return `colour-${value === undefined ? labels.indexOf(label) % COLOURS : 0}`;
  };
}

function drawWave(peaks, spans, colourOf) {
  const wave = byId("wave");
  wave.setAttribute("viewBox", `0 -1.05 ${peaks.length} 2.1`);
  const step = (seconds) => Math.round((seconds / length) * peaks.length);
  const outlines = spans.map((span) => {
    const own = peaks.slice(step(span.start), step(span.end) + 1);
    const edge = (sign) => own.map((peak, i) => `${step(span.start) + i},${sign * Math.max(peak, 0.01)}`);
    const outline = document.createElementNS(wave.namespaceURI, "polygon");
    outline.setAttribute("points", [...edge(1), ...edge(-1).reverse()].join(" "));
    outline.setAttribute("class", colourOf(span));
    return outline;
  });
  wave.replaceChildren(...outlines);
}

function drawSeconds(why) {
  const strip = byId("seconds");
  strip.hidden = byId("key").hidden = !why;
  if (!why) return;
  const largest = Math.max(...why.seconds.map((piece) => Math.abs(piece.contribution))) || 1;
  strip.replaceChildren(
    ...why.seconds.map(({ start, end, contribution }) => {
      const height = `${(50 * Math.abs(contribution)) / largest}%`;
      const place = { ...across(start / length, end / length), height };
      const piece = element("span", contribution < 0 ? "against" : "for", [], place);
      piece.title = `${clock(start, 1)} to ${clock(end, 1)}: ${brief(contribution)}`;
      return piece;
    }),
  );
  const [up, down] =
    why.runner_up === null
      ? ["raised the value", "lowered it"]
      : [`spoke for ${why.label}`, `spoke for ${why.runner_up}`];
  byId("key").replaceChildren(
    "Moments that ",
    element("span", "for", ["▲ "]),
    `${up} or `,
    element("span", "against", ["▼ "]),
    `${down}${why.seconds_exact ? "" : " (estimates)"}.`,
  );
  const strongest = why.seconds.reduce((a, b) => (b.contribution > a.contribution ? b : a));
  strip.ariaLabel = `Evidence over time, highest from ${clock(strongest.start, 1)}`;
}

function drawAxis() {
  const step = TICKS_S.find((each) => length / each <= MOST_TICKS) ?? length / MOST_TICKS;
  const times = Array.from({ length: Math.ceil((0.92 * length) / step) }, (_, i) => i * step);
  const tick = (time) =>
    element("span", "", [clock(time, step < 1 ? 1 : 0)], { left: `${(100 * time) / length}%` });
  byId("axis").replaceChildren(...times.map(tick));
}

function playFrom(seconds) {
  if (player.error) return;
  player.currentTime = seconds;
  player.play().catch(() => {}); // rejected when another recording replaces this one
}

function spanButton(span, colour) {
  const button = element("button", colour, [
    element("bdi", "", [nameOf(span)]),
    element("span", "note", [`${clock(span.start, 1)}–${clock(span.end, 1)}`]),
  ]);
  button.onclick = () => playFrom(span.start);
  return element("li", "", [button]);
}

function load(file) {
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(file);
  setPlayable(true);
  movePlayhead();
}

function setPlayable(playable) {
  player.hidden = !playable;
  byId("unplayable").hidden = playable;
}

function movePlayhead() {
  byId("playhead").hidden = !player.currentTime;
  byId("playhead").style.left = `${Math.min(100, (100 * player.currentTime) / length)}%`;
  if (!player.paused) requestAnimationFrame(movePlayhead);
}

export function showTimeline({ prediction, timeline, waveform }, file) {
  length = waveform.seconds;
  load(file);
  const sounding = timeline.filter((span) => span.status !== "silent");
  byId("mixed").hidden = new Set(sounding.map(nameOf)).size < 2;
  byId("time").hidden = !length;
  if (!length) return;
  const colourOf = colouring(timeline, prediction.label);
  const band = (span) => {
    const place = across(span.start / length, span.end / length);
    return element("span", colourOf(span), [element("bdi", "", [nameOf(span)])], place);
  };
  byId("labels").replaceChildren(...sounding.map(band));
  byId("spans").replaceChildren(...sounding.map((span) => spanButton(span, colourOf(span))));
  drawWave(waveform.peaks, timeline, colourOf);
  drawSeconds(prediction.explanation);
  drawAxis();
}

player.onerror = () => setPlayable(false);
player.onplay = player.onseeked = movePlayhead;
byId("chart").onclick = ({ clientX, currentTarget }) => {
  const { left, width } = currentTarget.getBoundingClientRect();
  playFrom(((clientX - left) / width) * length);
};
