// The strip chart. For each direction: a bar of crack types for each unit, its level, and a tick for each frame.

const [LEFT, RIGHT, TITLE, BARS, LEVEL, TICKS, AXIS] = [36, 10, 20, 56, 9, 10, 24];
const BAND = TITLE + BARS + LEVEL + TICKS + 6;
const css = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** `pick` hears of a frame that is pointed at. Returns a function that marks the current one. */
export function stripChart(canvas, { frames, units, colours, directions, kilometre }, pick) {
  // With no chainage at all, the frames are laid out in order.
  const isPlaced = units.length > 0;
  const along = (frame) => (isPlaced ? frame.chainage : frame.index + 0.5);
  const shown = frames.filter((frame) => along(frame) !== null);
  const bands = isPlaced ? Object.keys(directions).filter((name) => units.some((unit) => unit.direction === name)) : [null];
  const bandOf = ({ direction }) => Math.max(0, bands.indexOf(direction));
  const whole = isPlaced ? [Math.min(...units.map((unit) => unit.start_m)), Math.max(...units.map((unit) => unit.end_m))] : [0, frames.length];
  const band = isPlaced ? BAND : TITLE + 3 * TICKS;
  const tones = Object.fromEntries(["good", "fair", "poor", "not_rated", "ink", "muted", "line", "ground"].map((name) => [name, css(name)]));
  let [from, to] = whole;
  let current;
  const x = (at) => LEFT + ((at - from) / (to - from)) * (canvas.clientWidth - LEFT - RIGHT);
  const at = (px) => from + ((px - LEFT) / (canvas.clientWidth - LEFT - RIGHT)) * (to - from);
  canvas.style.height = `${bands.length * band + (isPlaced ? AXIS : 0)}px`;

  function draw() {
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((px) => px * devicePixelRatio);
    const pen = canvas.getContext("2d");
    const box = (colour, start, end, top, height, gap = 0) => {
      const [left, right] = [Math.max(LEFT, x(start)), Math.min(x(to), x(end))];
      if (right > left) Object.assign(pen, { fillStyle: colour }).fillRect(left, top, Math.max(1, right - left - (right - left > 5 ? gap : 0)), height);
    };
    const write = (text, left, top, textAlign) => Object.assign(pen, { fillStyle: tones.muted, textAlign }).fillText(text, left, top);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    bands.forEach((name, index) => {
      write(name ? `${directions[name]} ${name === "increasing" ? "→" : "←"}` : "Frames in order", LEFT, index * band + 13, "left");
      for (const share of isPlaced ? [0, 0.5, 1] : []) {
        const top = index * band + TITLE + BARS * (1 - share);
        box(tones.line, from, to, top - 0.5, 1);
        write(`${100 * share}%`, LEFT - 4, top + 4, "right");
      }
      if (isPlaced) box(tones.line, from, to, index * band + TITLE + BARS + 2, LEVEL);
    });
    for (const unit of units) {
      let top = bandOf(unit) * band + TITLE + BARS;
      for (const [start, end] of unit.surveyed) box(tones[unit.tone], start, end, top + 2, LEVEL, 1);
      for (const index of [3, 2, 1, 0]) {
        const height = BARS * (unit.values[index] ?? 0);
        top -= height;
        for (const [start, end] of height ? unit.surveyed : []) box(Object.values(colours)[index], start, end, top, height, 1);
      }
    }
    const half = isPlaced ? 2 : 0.45;
    for (const frame of [...shown.filter(({ kind }) => kind === "normal"), ...shown.filter(({ kind }) => kind && kind !== "normal")]) {
      box(colours[frame.kind], along(frame) - half, along(frame) + half, bandOf(frame) * band + (isPlaced ? TITLE + BARS + LEVEL + 4 : TITLE), isPlaced ? TICKS : 2 * TICKS);
    }
    for (const frame of shown.filter((each) => each.hasPothole && along(each) >= from && along(each) <= to)) {
      Object.assign(pen, { fillStyle: tones.ink, textAlign: "center" }).fillText("▼", x(along(frame)), bandOf(frame) * band + TITLE + 9);
    }
    if (isPlaced) {
      const metres = 1000 * kilometre.size;
      const least = ((to - from) / metres) * (80 / canvas.clientWidth);
      const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
      for (let tick = Math.ceil(from / metres / step) * step; tick * metres <= to + 1e-6; tick += step) {
        box(tones.muted, tick * metres, tick * metres + 1e-3 * (to - from), bands.length * band, 4);
        write(`${kilometre.symbol} ${Number(tick.toFixed(3))}`, Math.min(x(tick * metres), canvas.clientWidth - 24), bands.length * band + 17, "center");
      }
    }
    if (current && along(current) !== null) {
      Object.assign(pen, { fillStyle: tones.ink }).fillRect(x(along(current)) - 1, bandOf(current) * band + TITLE - 4, 2, band - TITLE + 4);
    }
  }

  function point({ offsetX, offsetY }) {
    const row = Math.min(bands.length - 1, Math.max(0, Math.floor(offsetY / band)));
    const own = shown.filter((frame) => bandOf(frame) === row);
    if (own.length) pick(nearest(own, (frame) => Math.abs(along(frame) - at(offsetX))));
  }
  function look(start, span) {
    from = Math.min(Math.max(start, whole[0]), whole[1] - span);
    to = from + span;
  }
  canvas.addEventListener("pointerdown", (event) => (canvas.setPointerCapture(event.pointerId), point(event)));
  canvas.addEventListener("pointermove", (event) => canvas.hasPointerCapture(event.pointerId) && point(event));
  canvas.addEventListener("wheel", (event) => {
    if (document.activeElement !== canvas) return; // Until it is clicked, the wheel scrolls the page.
    event.preventDefault();
    const span = Math.min(whole[1] - whole[0], Math.max(200, (to - from) * (event.deltaY > 0 ? 1.4 : 1 / 1.4)));
    look(at(event.offsetX) - ((at(event.offsetX) - from) / (to - from)) * span, span);
    draw();
  });
  new ResizeObserver(draw).observe(canvas);
  return (frame) => {
    current = frame;
    if (along(frame) !== null && (along(frame) < from || along(frame) > to)) look(along(frame) - (to - from) / 2, to - from);
    draw();
  };
}

export function nearest(items, distance) {
  return items.reduce((best, item) => (distance(item) < distance(best) ? item : best));
}
