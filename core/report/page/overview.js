// The first page: what the archive holds, what stands out, and every topic.

function overviewView() {
  const { first_day: first, last_day: last } = facts;
  const period = first && last && (first === last ? `, from ${periodName(first)}` : `, from ${periodName(first)} to ${periodName(last)}`);
  return [
    heading("What the articles are about",
      h("b", counted(facts.n_documents, "article")), period, ". Each of their ", h("b", counted(facts.n_sentences, "sentence")),
      " was given a topic by its meaning, so an article can cover several. There ", subjects.length === 1 ? "is " : "are ",
      h("b", counted(subjects.length, "topic")), ". Choose one, or ", h("a", { href: "#articles" }, "see an article sentence by sentence"), "."),
    standingOut(),
    topicTable(),
  ];
}

function standingOut() {
  const bursts = topics.filter((topic) => topic.bursts.length).sort((a, b) => b.bursts[0].score - a.bursts[0].score);
  const byDay = grouped(bursts, (topic) => topic.bursts[0].day);
  const card = (topic) => {
    const [{ day, share, usual }] = topic.bursts;
    return h("a.card", { href: burstAddress(topic, day), style: coloured(topic) },
      h("small", periodName(day)), h("h3", h("bdi", topic.label)),
      h("p", h("b", percent(share)), ` of the day’s sentences, against ${percent(usual)} usually`));
  };
  return bursts.length > 0 && section("Days that stand out", null, h(".cards", [...byDay.values()].slice(0, 4).map(([topic]) => card(topic))));
}

/** Of the shortest period that the report has for the day. */
function burstAddress(topic, day) {
  const by = Object.keys(report.trends).find((unit) => report.trends[unit].periods[0].start <= day) ?? "year";
  return address("trends", { topic: topic.id, by, at: periodStart(day, by) });
}

function topicTable() {
  const largest = Math.max(...topics.map((topic) => topic.share)), hasTrends = report.trends[report.unit].periods.length > 1;
  const row = (topic) => h("li.row",
    h("div", topicLink(topic), statusTag(topic), h(".words", { dir: "auto" }, topic.words.slice(0, 8).join(", "))),
    h(".size", bar(topic.share / largest, topic), h("span.figure", percent(topic.share))),
    h(".figure.wide-only", number(topic.n_documents)),
    hasTrends && h(".wide-only", sparkline(topic, report.unit)));
  const body = h("div");
  function show(sought) {
    const found = topics.filter((topic) => [topic.label, ...topic.words].join("\n").toLowerCase().includes(sought.toLowerCase()));
    fill(body, found.length ? paged(h("ol"), found, row, 60) : note("No topic has that word."));
  }
  show("");
  return h(`section.table${hasTrends ? ".with-trends" : ""}`,
    h(".controls", h("h2", "All topics"), searchBox("Find a topic by a word", "", show)),
    h(".row.header", h("div", "Topic, and its words"), h("div", "Share of sentences"), h(".figure.wide-only", "Articles"),
      hasTrends && h(".wide-only", `Share by ${report.unit}`)),
    body);
}
