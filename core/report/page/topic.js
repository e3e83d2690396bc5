// One topic: its passages, words, trend, sources and neighbours.

const STATUS_NOTES = {
  background: " It is filler, such as bylines and credits, and no subject.",
  outlier: " These are the sentences that fit no topic.",
  retired: " It is retired: new sentences no longer get it.",
};

function topicView(state) {
  const topic = topicNamed(state.topic);
  if (!topic) return heading("No such topic", h("a", { href: "#overview" }, "See all topics"));
  const passages = report.examples.filter((example) => example.topic === topic.id);
  return [
    h(".heading",
      h("p.kicker", `Topic ${topic.id} · `, h("a", { href: "#themes" }, h("bdi", topic.theme))),
      h("h1", topicName(topic)),
      h("p.lead", h("b", percent(topic.share)), ` of all sentences: ${number(topic.n_sentences)}, in ${counted(topic.n_documents, "article")}.`,
        STATUS_NOTES[topic.status], " ", h("a", { href: address("articles", { topic: topic.id }) }, "Read articles on it"))),
    h(".columns",
      h("div",
        section("Typical passages", null,
          passages.length ? passages.map((passage) => quotation(passage, topic)) : note("The report has none for this topic.")),
        hasDates && h("section", h(".controls", h("h2", "Trend"), unitChoice("topic", topic, state)), trendPanel("topic", topic, state))),
      h("aside", topicWords(topic), topicSources(topic), topicNeighbours(topic))),
  ];
}

function topicWords(topic) {
  const largest = Math.max(...topic.weights);
  return topic.words.length > 0 && section("Words", "Those that set it apart from the other topics.",
    h("ol.ranking", topic.words.map((word, rank) => h("li", h("bdi", word), bar(topic.weights[rank] / largest, topic)))));
}

function topicSources(topic) {
  const sources = report.sources.filter(([id]) => id === topic.id);
  const basis = facts.n_documents_read < facts.n_documents ? `, in a sample of ${counted(facts.n_documents_read, "article")}` : "";
  return sources.length > 0 && section("Main sources", `Their share of the topic’s sentences${basis}.`,
    h("ol.ranking", sources.map(([, outlet, share, focus]) => h("li",
      h("div", h("bdi", outlet), h("small", `${percent(focus)} of its output`)),
      h(".size", bar(share / sources[0][2], topic), h("span.figure", percent(share)))))));
}

function topicNeighbours(topic) {
  const nearest = topicById.get(topic.nearest), companions = topic.companions.filter(({ id }) => topicById.has(id));
  const item = (other, why) => h("li", topicLink(other), h("small", why));
  return (nearest || companions.length > 0) && section("Neighbours", null, h("ul.neighbours",
    nearest && item(nearest, "Nearest in meaning"),
    companions.map(({ id, n, lift }) => item(topicById.get(id), `Shares ${counted(n, "article")}, ${lift}× as many as by chance`))));
}
