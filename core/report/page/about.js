// How to read the report, and what in it is a sample.

function aboutView() {
  const all = counted(facts.n_documents, "article"), isPartial = facts.n_documents_read < facts.n_documents;
  const read = isPartial ? `${number(facts.n_documents_read)} of the ${all}` : `all ${all}`;
  const cut = Object.entries(report.trends).filter(([, { periods, n_periods }]) => periods.length < n_periods)
    .map(([unit, { periods, n_periods }]) => `the last ${number(periods.length)} of ${counted(n_periods, unit)}`);
  const terms = (entries) => h("dl", entries.filter(Boolean).map(([term, ...meaning]) => [h("dt", term), h("dd", meaning)]));
  return h(".prose",
    heading("About this report", "A model grouped the sentences by their meaning, and named each group after its most telling words. ",
      "It makes mistakes, so read some sentences before you rely on a number."),
    section("What is counted, and what is sampled", "The file stays small whatever the size of the archive. The store’s tables have everything.", terms([
      ["Topics and themes", `Counted over all ${all}, copies included.`,
        facts.n_hidden > 0 && ` Hidden, and left out: ${counted(facts.n_hidden, "topic")}.`,
        facts.n_left_out > 0 && ` Left out for want of room: the smallest ${counted(facts.n_left_out, "topic")}.`],
      hasDates && ["Trends", "Counted over all articles that have a date, by UTC day, without boilerplate. Weeks start on Monday.",
        cut.length > 0 && ` There is room for ${new Intl.ListFormat("en").format(cut)}.`],
      hasDates && ["Days that stand out", "A topic has at least twice its usual share, beyond chance. Copies do not count, so the share can differ from the trend’s."],
      isPartial && ["Articles read", `The parts below draw on ${read}: the newest, those around the days that stand out, and batches spread evenly over time.`],
      hasDates && ["Behind a trend", `A sample of ${counted(report.quotes.length, "sentence")}: up to ${facts.quotes_per_day} for a topic and day, each from another article, `,
        "preferring the articles that dwell on the topic."],
      report.sources.length > 0 && ["Main sources", `Counted over ${read}, where they name an outlet.`],
      ["Article reader", `${number(articles.length)} of the ${all}: those with a typical passage, then others by lot, and no copies. `,
        `Long ones are cut, at ${number(facts.longest_article)} characters at the latest. Boilerplate and hidden topics have no colour.`],
      ["Map", `${counted(report.map.points.length, "sentence")}, drawn by lot from the reader’s articles.`],
    ])),
    section("Where it comes from", null, terms([
      ["Store", h("bdi", report.name)], ["Run", h("code", facts.run_id)], ["Model version", String(facts.model_version)],
    ])));
}
