"use strict";

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", () => {
    const figure = button.closest("figure");
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const link = document.createElement("a");
    link.href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
    link.download = `${figure.id}.svg`;
    link.click();
  });
}

const players = [...document.querySelectorAll("audio")];
for (const player of players) {
  // A browser honours the cut in an address on the first playing only, and overshoots its end.
  const cut = player.src.split("#t=")[1];
  const [start = 0, end = Infinity] = cut ? cut.split(",").map(Number) : [];
  let watch;
  player.addEventListener("play", () => {
    for (const other of players) if (other !== player) other.pause();
    if (player.currentTime < start || player.currentTime >= end) player.currentTime = start;
    watch = setInterval(() => player.currentTime >= end && player.pause(), 10);
  });
  player.addEventListener("pause", () => clearInterval(watch));
  player.addEventListener("error", () => {
    player.nextElementSibling.hidden = false;
    player.remove();
  });
}
