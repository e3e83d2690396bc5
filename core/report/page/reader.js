// The article reader, in which each sentence has its topic's colour.

const NO_TOPIC = { label: "No topic shown", colour: "#c9c7c0" };
const SCREENFUL = 1500; // characters
let soughtInArticles = ""; // kept out of the address, or the back button would undo it letter by letter

function readerView(state) {
  const topic = topicNamed(state.topic), candidates = shelved(topic);
  const article = state.article ? articleById.get(state.article) : candidates[0];
  const list = h(".shelf-list", { id: "shelf" });
  const entry = (one) => h("li",
    h("a", { id: `article-${one.doc_id}`, href: address("articles", { article: one.doc_id, topic: topic?.id }), "aria-current": one === article },
      h("span.headline", { dir: "auto" }, one.title || one.sentences[0]?.[1].slice(0, 160)), h("small", byline(one)), ribbon(one)));
  function show(sought) {
    const lower = (soughtInArticles = sought).toLowerCase();
    const found = lower ? candidates.filter((one) => searchable(one).includes(lower)) : candidates;
    fill(list, found.length ? paged(h("ul"), found, entry, Math.min(Math.max(40, found.indexOf(article) + 10), 300)) : note("No article in the report matches."));
  }
  show(soughtInArticles);
  const extent = articles.length < facts.n_documents ? ["A ", h("a", { href: "#about" }, "sample"), ` of ${number(articles.length)} of `] : "All ";
  return h(".reader",
    article ? colouredArticle(article, state.sentence) : heading("Not in the report", "The report’s sample has no such article."),
    h("aside.shelf",
      searchBox("Search the articles", soughtInArticles, show),
      topicChoice(topic, (id) => go("articles", { topic: id }), "Any topic"),
      note(extent, counted(facts.n_documents, "article"), "."), list));
}

/** Those with the most on `topic` first. Without one, those that show a few themes in whole passages. */
function shelved(topic) {
  const scores = new Map(articles.map((article) => {
    const own = passagesOf(article), n = article.sentences.length;
    if (topic) return [article, sum(own.filter((one) => one.topic === topic).map((one) => one.sentences.length)) ** 2 / n];
    const whole = own.filter((one) => one.sentences.length > 1 && one.topic.status === "active");
    const variety = Math.min(new Set(whole.map((one) => one.topic.theme_id)).size, 3);
    const length = sum(article.sentences.map(([, text]) => text.length));
    return [article, (variety ** 2 + 0.1) / (own.length + 3) / (1 + Math.abs(length / SCREENFUL - 1))];
  }));
  return articles.filter((article) => scores.get(article) > 0).sort((a, b) => scores.get(b) - scores.get(a));
}

function searchable(article) {
  return (article.searchable ??= [article.title, article.outlet, ...article.sentences.map(([, text]) => text)].join(" ").toLowerCase());
}

/** Runs of sentences on one topic. */
function passagesOf(article) {
  if (article.passages) return article.passages;
  const passages = (article.passages = []);
  article.sentences.forEach(([space, text, id, probability], index) => {
    const topic = topicById.get(id) ?? NO_TOPIC;
    if (passages.at(-1)?.topic !== topic) passages.push({ topic, sentences: [] });
    passages.at(-1).sentences.push({ space, text, probability, index, isBoilerplate: id === null });
  });
  return passages;
}

function ribbon(article) {
  return h("span.ribbon", passagesOf(article).map(({ topic, sentences }) =>
    h("i", { style: { ...coloured(topic), "flex-grow": sentences.length } })));
}

function colouredArticle(article, sought) {
  const passages = passagesOf(article);
  const shares = [...grouped(passages, (passage) => passage.topic)]
    .map(([topic, own]) => ({ topic, share: sum(own.map((one) => one.sentences.length)) / article.sentences.length }))
    .filter(({ topic }) => topic !== NO_TOPIC).sort((a, b) => b.share - a.share);
  const sentence = (topic) => ({ space, text, probability, index, isBoilerplate }, place) => {
    const neutral = isBoilerplate ? "Boilerplate: it recurs in many articles" : "Its topic is hidden";
    const told = () => (topic === NO_TOPIC ? neutral : [h("b", topicName(topic)), h("div", `Probability ${probability}%`)]);
    return [place > 0 && space, h(`span.sentence${String(index) === sought ? ".sought" : ""}`, tip.of(told), text)];
  };
  const passage = ({ topic, sentences }) => h(`.passage${topic === NO_TOPIC ? ".neutral" : ""}`, { style: coloured(topic) },
    h(".label", topic !== NO_TOPIC && h("a", { href: topicAddress(topic) }, h("bdi", topic.label))),
    h("p", { dir: "auto" }, sentences.map(sentence(topic))));
  const original = article.url && h("a", { href: article.url, target: "_blank", rel: "noopener noreferrer" }, "Original");
  return h("article",
    h("p.kicker", joined([(article.outlet || article.day) && byline(article), counted(article.sentences.length, "sentence"), original])),
    h("h1", { dir: "auto" }, article.title || "Untitled article"),
    ribbon(article),
    h("ul.mix", shares.slice(0, 8).map(({ topic, share }) => h("li", topicLink(topic), h("span.figure", percent(share))))),
    passages.map(passage),
    article.is_cut && note("The article goes on. The report holds only its beginning."),
    note("doc_id ", h("code", article.doc_id)));
}
