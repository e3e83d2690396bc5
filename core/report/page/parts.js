// What several views show.

const coloured = (topic) => ({ "--colour": topic.colour });
const swatch = (topic) => h("i.swatch", { style: coloured(topic) });
const topicAddress = (topic) => address("topic", { topic: topic.id });
const topicName = (topic) => h("span.name", swatch(topic), h("bdi", topic.label));
const topicLink = (topic) => h("a.name", { href: topicAddress(topic) }, swatch(topic), h("bdi", topic.label));
const note = (...children) => h("p.note", children);
const heading = (title, ...lead) => h(".heading", h("h1", title), h("p.lead", lead));
const section = (title, lead, ...children) => h("section", h("h2", title), lead && note(lead), children);

function bar(fraction, topic) {
  return h("span.bar", h("i", { style: { ...coloured(topic), width: `${100 * fraction}%` } }));
}

function statusTag(topic) {
  return topic.status !== "active" && h("span.tag", topic.status);
}

function byline({ outlet, day }) {
  return joined([outlet && h("bdi", outlet), day && periodName(day)]);
}

function joined(parts) {
  return parts.filter(Boolean).flatMap((part, place) => (place ? [" · ", part] : [part]));
}

/** Some text from an article, which leads to its place in the reader if that has it. */
function quotation(quote, topic) {
  const article = articleById.get(quote.doc_id);
  const source = { ...article, ...quote };
  const href = address("articles", { article: quote.doc_id, sentence: quote.sentence });
  return h("figure.quote", { style: coloured(topic) },
    h("blockquote", { dir: "auto" }, quote.text),
    h("figcaption", joined([
      source.title && h("bdi.headline", source.title),
      (source.outlet || source.day) && byline(source),
      quote.sentence < article?.sentences.length && h("a", { href }, "Read in the article"),
    ])));
}

function topicChoice(chosen, onchange, none) {
  const option = (topic) => h("option", { value: topic.id, selected: topic === chosen ? "" : null }, topic.label);
  return h("select", { id: "topic-choice", "aria-label": "Topic", onchange: (event) => onchange(event.target.value || null) },
    none && h("option", { value: "" }, none),
    [...topics].sort((a, b) => a.label.localeCompare(b.label)).map(option));
}

/** A list that shows `step` of its items at a time, since a thousand would be slow to draw. */
function paged(list, items, make, step) {
  let shown = 0;
  const more = h("button.more", { onclick: () => extend()[0].querySelector("a")?.focus() });
  function extend() {
    const added = items.slice(shown, (shown += step)).map(make);
    list.append(...added);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(Math.max(items.length - shown, 0))} left)`;
    return added;
  }
  extend();
  return [list, more];
}

function searchBox(label, value, oninput) {
  return h("input", { type: "search", placeholder: label, "aria-label": label, value, oninput: (event) => oninput(event.target.value) });
}
