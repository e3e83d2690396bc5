// The hierarchy: the archive divides into themes, and each theme into topics.

const TREE = { row: 27, widestBranch: 22 };

function themesView() {
  const largest = Math.max(...topics.map((topic) => topic.share));
  return [
    heading("Themes", "Topics of similar meaning, gathered into broad themes. A theme is named after its largest topics, and a branch is as thick as its topic is large."),
    paged(h("ol.themes"), themes, (theme) => themeTree(theme, largest), 40),
  ];
}

function themeTree({ name, members, share }, largest) {
  const height = TREE.row * members.length, thickness = (topic) => (TREE.widestBranch * topic.share) / largest;
  let stacked = (height - sum(members.map(thickness))) / 2;
  const branches = members.map((topic, place) => {
    const own = thickness(topic), from = (stacked += own) - own, to = (place + 0.5) * TREE.row - own / 2;
    const d = `M0 ${from}C50 ${from} 50 ${to} 100 ${to}v${own}C50 ${to + own} 50 ${from + own} 0 ${from + own}z`;
    return svg("path", { d, style: coloured(topic) });
  });
  return h("li.theme",
    h("div", h("h2", h("bdi", name)), h("small", `${percent(share)} of sentences · ${counted(members.length, "topic")}`)),
    svg("svg", { viewBox: `0 0 100 ${height}`, height, preserveAspectRatio: "none", "aria-hidden": true }, branches),
    h("ul", members.map((topic) => h("li", { style: { height: `${TREE.row}px` } },
      h("a", { href: topicAddress(topic) }, h("bdi", topic.label)), h("span.figure", percent(topic.share)),
      h("span.words.wide-only", { dir: "auto" }, topic.words.slice(0, 6).join(", "))))));
}
