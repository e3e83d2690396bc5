// Sentences on the first two principal components.

const MAP = { margin: 24, reach: 14, mostNames: 45, faint: "#e4e2db" };

function mapView(state) {
  const points = report.map.points.map(([x, y, article, sentence]) => {
    const [, text, id] = articles[article].sentences[sentence];
    return { x, y, text, topic: topicById.get(id), doc_id: articles[article].doc_id, sentence };
  });
  const chosen = topicNamed(state.topic), [across, up] = report.map.variance;
  const frame = h(".map");
  const entry = (topic) => h("li", h("a.name",
    { id: `legend-${topic.id}`, href: address("map", topic === chosen ? {} : { topic: topic.id }), "aria-current": topic === chosen },
    swatch(topic), h("bdi", topic.label)));
  return [
    heading("Map of sentences", "Each dot is a sentence, near others of similar meaning. Click one to open its article."),
    h(".columns.narrow-side",
      h("div", responsive(frame, (width) => fill(frame, mapDrawing(points, chosen, width))),
        note(`A sample of ${number(points.length)} of ${counted(facts.n_sentences, "sentence")}. The axes are the first two principal components of their `,
          `embeddings. They hold ${percent(across)} and ${percent(up)} of the variance, so topics that overlap here can still be far apart. `, h("a", { href: "#about" }, "About the samples"))),
      h("aside.legend", { id: "legend" }, note("Choose a topic to pick it out."), themes.map((theme) => h("ul", theme.members.map(entry))))),
  ];
}

function mapDrawing(points, chosen, width) {
  const height = Math.round(Math.min(Math.max(width, 340), Math.max(innerHeight - 270, 480)));
  const x = scaleOf(points.map((point) => point.x), MAP.margin, width - MAP.margin);
  const y = scaleOf(points.map((point) => point.y), height - MAP.margin, MAP.margin);
  const lit = points.filter((point) => !chosen || point.topic === chosen);

  function nearest({ offsetX, offsetY }) {
    const distance = (point) => Math.hypot(x(point.x) - offsetX, y(point.y) - offsetY);
    return lit.filter((point) => distance(point) < MAP.reach).sort((a, b) => distance(a) - distance(b))[0];
  }
  const ring = h("i.ring", { hidden: "" });
  function point(event) {
    const found = event.type === "pointermove" && nearest(event);
    ring.hidden = !found;
    canvas.style.cursor = found ? "pointer" : "";
    if (!found) return tip.hide();
    Object.assign(ring.style, { left: `${x(found.x)}px`, top: `${y(found.y)}px` });
    tip.show(event, h("b", topicName(found.topic)), h("p", { dir: "auto" }, found.text));
  }
  function open(event) {
    const found = nearest(event);
    if (found) go("articles", { article: found.doc_id, sentence: found.sentence });
  }
  const canvas = h("canvas", {
    width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio), style: { width: `${width}px`, height: `${height}px` },
    role: "img", "aria-label": "Sentences as dots, coloured by topic", onpointermove: point, onpointerleave: point, onclick: open,
  });

  const pen = canvas.getContext("2d"), radius = Math.min(Math.max(0.26 * Math.sqrt((width * height) / points.length), 1.4), 5);
  pen.scale(devicePixelRatio, devicePixelRatio);
  function dot(one, colour, size) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x(one.x), y(one.y), size, 0, 2 * Math.PI);
    pen.fill();
  }
  if (chosen) points.forEach((one) => dot(one, MAP.faint, radius));
  pen.globalAlpha = 0.78;
  lit.forEach((one) => dot(one, one.topic.colour, chosen ? radius + 1 : radius));
  return [canvas, mapNames(pen, chosen, width, x, y), ring];
}

function scaleOf(values, from, to) {
  const low = Math.min(...values), span = Math.max(...values) - low;
  return (value) => from + (to - from) * (span ? (value - low) / span : 0.5);
}

/** The largest topics first, each only where no other lies. */
function mapNames(pen, chosen, width, x, y) {
  const placed = [];
  pen.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
  for (const [id, across, up] of report.map.names) {
    const topic = topicById.get(id), half = Math.min(pen.measureText(topic.label).width + 30, 220) / 2;
    const left = Math.min(Math.max(x(across), half), width - half), top = y(up);
    const isFree = placed.every((other) => Math.abs(other.left - left) > other.half + half || Math.abs(other.top - top) > 22);
    if (isFree && (chosen ?? topic) === topic && placed.length < MAP.mostNames) placed.push({ topic, half, left, top });
  }
  return placed.map(({ topic, left, top }) => h(".place", { style: { left: `${left}px`, top: `${top}px` } }, topicName(topic)));
}
