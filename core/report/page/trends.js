// Trends, and the sentences behind a point.

const MOST_QUOTES_SHOWN = 6;

function trendsView(state) {
  if (!hasDates) return heading("Trends", "No article has a date, so there are no trends.");
  const byBurst = (a, b) => (b.bursts[0]?.score ?? 0) - (a.bursts[0]?.score ?? 0);
  const topic = topicNamed(state.topic) ?? [...topics].sort(byBurst)[0], by = unitOf(state);
  const miniature = (other) => h("li",
    h("a.miniature", { href: address("trends", { topic: other.id, by }), "aria-current": other === topic, onclick: () => scrollTo(0, 0) },
      topicName(other), sparkline(other, by)));
  return [
    heading("Trends", `A topic’s share of each ${by}’s sentences. Click a column to read sentences behind it.`),
    h(".controls",
      h(".name", swatch(topic), topicChoice(topic, (id) => go("trends", { topic: id, by })), h("a", { href: topicAddress(topic) }, "About this topic")),
      unitChoice("trends", topic, state)),
    trendPanel("trends", topic, state),
    section("All topics", "Each on its own scale.", paged(h("ul.miniatures"), topics, miniature, 60)),
  ];
}

function unitOf(state) {
  return Object.hasOwn(report.trends, state.by) ? state.by : report.unit;
}

function unitChoice(view, topic, state) {
  const units = Object.keys(report.trends).filter((unit) => unit !== "year" || report.trends.year.n_periods > 2);
  return h(".switch", { role: "group", "aria-label": "Period" }, units.map((by) =>
    h("a", { id: `by-${by}`, href: address(view, { topic: topic.id, by }), "aria-current": by === unitOf(state) }, by[0].toUpperCase() + by.slice(1))));
}

function trendPanel(view, topic, state) {
  const by = unitOf(state), { periods, n_periods } = report.trends[by], { shares, isEarly } = seriesOf(topic, by);
  const quotes = grouped(quotesOf.get(topic.id) ?? [], (quote) => periodStart(quote.day, by));
  const interest = (period) => shares[periods.indexOf(period)] + !period.is_thin + 2 * quotes.has(period.start);
  const chosen = periods.find((period) => period.start === state.at) ?? periods.reduce((a, b) => (interest(b) >= interest(a) ? b : a));
  const lacksSome = quotes.size > 0 && periods.some((period) => period.counts[topic.column] && !quotes.has(period.start));
  return [
    columnChart(topic, by, chosen, lacksSome ? quotes : null, (period) => go(view, { topic: topic.id, by, at: period.start })),
    note([
      periods.some(isEarly) && `The topic has meant the same only since ${periodName(topic.since)}: do not compare the shaded part with the rest.`,
      periods.length < n_periods && `These are the last ${number(periods.length)} of ${counted(n_periods, by)}.`,
      periods.some((period) => period.is_thin) && "Pale columns rest on few sentences, and may run off the scale.",
      periods.some((period) => period.follows_cut) && "At //, a long gap without articles is shortened.",
      lacksSome && "The report has sentences for the columns with a dot.",
    ].filter(Boolean).join(" ")),
    sentencesBehind(topic, by, chosen, quotes.get(chosen.start) ?? []),
  ];
}

function sentencesBehind(topic, by, period, quotes) {
  const shown = quotes.slice(0, MOST_QUOTES_SHOWN), n = period.counts[topic.column];
  const sampled = shown.length ? `Here ${shown.length === 1 ? "is one" : `are ${shown.length}`} of them.` : "None of them is in the report’s sample.";
  const query = `SELECT doc_id, title, sentences.text
FROM sentences JOIN documents USING (doc_id)
WHERE topic_id = ${topic.id} AND NOT is_boilerplate
  AND date_trunc('${by}', published_at) = '${period.start}'`;
  return h(".behind", { "aria-live": "polite" },
    h("h3", by === "week" && "Week of ", periodName(period.start, by)),
    note(periodFigures(topic, period), " had this topic. ", n > 0 && sampled),
    h(".quotes", shown.map((quote) => quotation(quote, topic))),
    n > shown.length && h("details", { open: shown.length ? null : "" },
      h("summary", `The query for all ${number(n)}, for `, h("code", "sentopic sql")), h("pre", query)));
}
