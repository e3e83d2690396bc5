// The report's contents, and how numbers, days and addresses are written.

const report = JSON.parse(document.getElementById("data").textContent);
const { facts, topics, articles } = report;
const topicById = new Map(topics.map((topic, column) => [topic.id, Object.assign(topic, { column })]));
const articleById = new Map(articles.map((article) => [article.doc_id, article]));
const subjects = topics.filter((topic) => !["background", "outlier"].includes(topic.status));
const hasDates = report.trends.day.periods.length > 0;

const quotesOf = grouped(
  report.quotes.map(([topic, day, text, doc_id, sentence, title, outlet]) =>
    ({ topic, day, text, doc_id, sentence, title, outlet })),
  (quote) => quote.topic,
);
const themes = [...grouped([...topics].sort((a, b) => a.position - b.position), (topic) => topic.theme_id).values()]
  .map((members) => ({ name: members[0].theme, members, share: sum(members.map((topic) => topic.share)) }));

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function sum(numbers) {
  return numbers.reduce((total, one) => total + one, 0);
}

const number = new Intl.NumberFormat("en").format;
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

function percent(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(share && share < 0.0995 ? 1 : 0)}%`;
}

// Days are strings such as 2024-03-01, and so compare as they are.
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

function periodName(start, unit = "day") {
  const [year, month, day] = start.split("-").map(Number);
  return [unit === "day" || unit === "week" ? day : "", unit === "year" ? "" : MONTHS[month - 1], year].join(" ").trim();
}

function periodStart(day, unit) {
  if (unit !== "week") return { day, month: `${day.slice(0, 7)}-01`, year: `${day.slice(0, 4)}-01-01` }[unit];
  const time = new Date(`${day}T00:00Z`);
  time.setUTCDate(time.getUTCDate() - ((time.getUTCDay() + 6) % 7));
  return time.toISOString().slice(0, 10);
}

/** The address of a view, such as #trends?topic=3&by=week. It holds the view's whole state. */
function address(view, state = {}) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value != null)).toString();
  return `#${view}${query && "?"}${query}`;
}

function go(view, state) {
  navigate(address(view, state));
}

/** The topic of an id that an address gives. */
function topicNamed(id) {
  return id ? topicById.get(Number(id)) : undefined;
}
