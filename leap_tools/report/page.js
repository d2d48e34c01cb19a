"use strict";
// Text from the bag reaches the page through textContent alone.
const data = JSON.parse(document.getElementById("data").textContent);
const $ = (selector) => document.querySelector(selector);
const COLOURS = ["#1f63c6", "#d1620a", "#17722f", "#8b3fc4", "#0b8a8f", "#b3261e"];
const video = $("video"), slider = $("#controls input"), button = $("#controls button");
const lastTimes = data.lanes.flatMap((lane) => Object.values(lane.lines).map((line) => line.at(-1)[0]));
const end = Math.max(0.1, data.frames.at(-1) ?? 0, data.primitives.at(-1)?.end ?? 0, ...lastTimes);
const percent = (time) => `${(100 * time) / end}%`;

function add(parent, tag, text = "", style = {}) {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  Object.assign(child.style, style);
  return child;
}

function draw(svg, tag, attributes) {
  const shape = svg.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

// The index of the last item that is not after `time`.
function before(items, time, timeOf = (item) => item) {
  return Math.max(0, items.findLastIndex((item) => timeOf(item) <= time + 1e-3));
}

// Returns a function that shows the lane's values at a time.
function addLane(parent, lane) {
  const box = add(parent, "div"), header = add(box, "header");
  box.className = "lane";
  const title = add(header, "b", lane.title);
  let low = Infinity, high = -Infinity;
  for (const [, value] of Object.values(lane.lines).flat()) [low, high] = [Math.min(low, value), Math.max(high, value)];
  const range = high - low || 1, short = (value) => Number(value.toPrecision(3));
  add(title, "i", ` ${short(low)} to ${short(high)}`, { color: "#59636e", fontWeight: 400 });
  const points = (line) => line.map(([time, value]) => `${(1000 * time) / end},${41 - (38 * (value - low)) / range}`).join(" ");
  const svg = draw(box, "svg", { viewBox: "0 0 1000 44", preserveAspectRatio: "none" });
  if (lane.chunks?.length) svg.style.height = "88px";
  for (const [from, to] of lane.holds ?? []) {
    draw(svg, "rect", { x: (1000 * from) / end, width: Math.max(2, (1000 * (to - from)) / end), height: 44, fill: "#dcf3e2" });
  }
  for (const chunk of lane.chunks ?? []) draw(svg, "polyline", { points: points(chunk), stroke: "#d1620a44" });
  const readouts = Object.entries(lane.lines).filter(([, line]) => line.length).map(([name, line], number) => {
    const color = COLOURS[number % COLOURS.length], label = add(header, "span", "", { color });
    draw(svg, "polyline", { points: points(line), stroke: color, "stroke-dasharray": name === "threshold" ? "4 3" : "" });
    return (time) => (label.textContent = `${name} ${short(line[before(line, time, (point) => point[0])][1])}`);
  });
  return (time) => readouts.forEach((readout) => readout(time));
}

const tick = [1, 2, 5, 10, 30, 60, 300, 3600].find((step) => end / step <= 12) ?? end;
for (let time = 0; time < end - tick / 2; time += tick) add($("#axis"), "span", `${time} s`, { left: percent(time) });
const bars = data.primitives.map((primitive) => {
  const bar = add($("#primitives"), "span", primitive.name, { left: percent(primitive.start), width: percent(primitive.end - primitive.start) });
  bar.title = primitive.name;
  bar.classList.toggle("failed", !primitive.ended);
  return bar;
});
for (const event of data.events) add($("#events"), "span", "", { left: percent(Math.min(Math.max(0, event.time), end)) }).title = event.text;
$("#setbacks").hidden = !data.events.length;
const lanes = data.lanes.map((lane) => addLane($("#lanes"), lane));
let ruleLanes = [], shownPrimitive;

function showRule(primitive) {
  shownPrimitive = primitive;
  $("#rule").replaceChildren();
  const unmet = primitive.unmet ? ` It did not end: ${primitive.unmet}.` : "";
  add($("#rule"), "div", `The rule for ${primitive.name}; green where a comparison holds.${unmet}`, { fontWeight: 600 }).className = "lane";
  ruleLanes = primitive.comparisons.map((comparison) => addLane($("#rule"), comparison));
}

function show(time) {
  slider.value = time;
  $("output").textContent = `${time.toFixed(1)} s`;
  $("#cursor").style.left = percent(time);
  const index = before(data.primitives, time, (primitive) => primitive.start);
  bars.forEach((bar, number) => bar.classList.toggle("now", number === index));
  if (data.primitives[index] !== shownPrimitive) showRule(data.primitives[index]);
  for (const update of [...lanes, ...ruleLanes]) update(time);
}

function seek(wanted) {
  const time = Math.min(end, Math.max(0, wanted || 0));
  if (video) {
    video.pause();
    video.currentTime = (before(data.frames, time) + 0.5) / data.fps;
  }
  show(time);
}

function follow() {
  button.textContent = video.paused ? "Play" : "Pause";
  if (video.paused) return;
  show(Math.max(0, data.frames[Math.min(data.frames.length - 1, Math.floor(video.currentTime * data.fps))]));
  requestAnimationFrame(follow);
}

function scrub(event) {
  const { left, width } = $("#timeline").getBoundingClientRect();
  if (event.buttons & 1) seek(((event.clientX - left) / width) * end);
}

slider.max = end;
slider.oninput = () => seek(Number(slider.value));
$("#timeline").onpointerdown = $("#timeline").onpointermove = scrub;
button.hidden = !video;
button.onclick = () => (video.paused ? video.play() : video.pause());
if (video) video.onplay = follow;
window.onhashchange = () => seek(Number(location.hash.slice("#t=".length)));
seek(location.hash ? Number(location.hash.slice("#t=".length)) : (data.events[0]?.time ?? 0));
