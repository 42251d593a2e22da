// From a chosen, dropped or recorded file to its result.

import { showAnswer, showEvidence } from "./answer.js";
import { Refusal, call, takeTokenFromAddress, useToken } from "./api.js";
import { byId, clock } from "./dom.js";
import { canRecord, record } from "./microphone.js";
import { showTimeline } from "./timeline.js";

let model = null;
let latest = null; // the request whose result is wanted
let recording = null;

function tell({ progress = "", problem = "" } = {}) {
  byId("progress").textContent = progress;
  byId("problem").textContent = problem;
}

function askForToken(problem) {
  model = null;
  byId("intake").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").select();
  tell({ problem });
}

function describe({ task, label, classes, recordings, limits }) {
  const kind = task === "regression" ? "a number" : `${classes.length} ${task}`;
  document.title = `${label} · utterkin`;
  byId("about").textContent =
    `A model of ${label}: ${kind}, from ${recordings.toLocaleString("en")} recordings`;
  const longest = limits.seconds % 60 ? `${limits.seconds} s` : `${limits.seconds / 60} min`;
  byId("hint").textContent =
    `Or drop audio or video here, up to ${limits.megabytes} MB and ${longest}. The server keeps no audio.` +
    (canRecord ? "" : " Recording needs HTTPS or localhost.");
}

async function connect(ifRefused = "") {
  try {
    model = await call("model");
  } catch (error) {
    if (error.status === 401) askForToken(ifRefused);
    else tell({ problem: `The model is not available: ${error.message}.` });
    return;
  }
  describe(model);
  byId("sign-in").hidden = true;
  byId("intake").hidden = false;
  tell();
}

function abandon() {
  latest?.abort();
  byId("player").pause();
  byId("result").hidden = true;
}

async function analyse(file) {
  abandon();
  const { signal } = (latest = new AbortController());
  tell({ progress: `Listening to ${file.name}…` });
  try {
    const { megabytes } = model.limits;
    if (file.size > megabytes * 1e6) throw new Refusal(413, `it is larger than the limit of ${megabytes} MB`);
    const body = new FormData();
    body.append("audio", file);
    const found = await call("analysis", { method: "POST", body, signal });
    showAnswer({ ...found.prediction, path: file.name }, model);
    showTimeline(found, file);
    showEvidence(found.prediction.explanation);
    tell();
    byId("result").hidden = false;
    byId("verdict").focus();
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) askForToken("The token is no longer accepted.");
    else tell({ problem: `No answer for ${file.name}: ${error.message}.` });
  }
}

async function recordAndAnalyse() {
  const button = byId("record");
  button.onclick = null; // while the browser asks for permission
  try {
    recording = await record();
  } catch (error) {
    button.onclick = recordAndAnalyse;
    tell({ problem: `The microphone cannot be used: ${error.message}.` });
    return;
  }
  abandon();
  tell({ progress: "Recording…" });
  const began = performance.now();
  const tick = () => {
    const seconds = (performance.now() - began) / 1000;
    button.textContent = `Stop ${clock(Math.floor(seconds))}`;
    if (seconds > Math.max(model.limits.seconds - 2, model.limits.seconds / 2)) recording.stop();
  };
  const timer = setInterval(tick, 200);
  tick();
  Object.assign(button, { className: "recording", onclick: recording.stop });
  byId("choose").disabled = true;
  const file = await recording.file;
  clearInterval(timer);
  recording = null;
  Object.assign(button, { className: "", textContent: "Record", onclick: recordAndAnalyse });
  byId("choose").disabled = false;
  analyse(file);
}

byId("record").onclick = recordAndAnalyse;
byId("record").disabled = !canRecord;
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  if (target.files.length) analyse(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
};
byId("sign-in").onsubmit = async (event) => {
  event.preventDefault();
  useToken(byId("token").value);
  await connect("That token was not accepted.");
  byId("choose").focus();
};
document.ondragover = (event) => {
  event.preventDefault();
  byId("intake").classList.add("dragging");
};
document.ondragleave = () => byId("intake").classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.ondragleave();
  const [file] = event.dataTransfer.files;
  if (file && model && !recording) analyse(file);
};
window.onhashchange = () => {
  takeTokenFromAddress();
  connect();
};
window.onhashchange();
