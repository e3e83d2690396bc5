// From the address to the view, so that links, the back button and reloading all work.

const VIEWS = { overview: overviewView, topic: topicView, trends: trendsView, articles: readerView, map: mapView, themes: themesView, about: aboutView };
const main = document.querySelector("main");
const scrolled = new Map(); // by page, to come back to
let shownPage;

function emptyView() {
  return heading("Nothing to show", facts.n_documents ? "Every topic is hidden." : "The store has no articles.");
}

function render(hash, followsLink) {
  const [name, query] = hash.slice(1).split("?");
  const view = Object.hasOwn(VIEWS, name) ? name : "overview", state = Object.fromEntries(new URLSearchParams(query));
  // Choosing a period, or a topic on a chart, stays on the page and must not move it.
  const page = [view, view === "topic" ? state.topic : state.article].join();
  const focused = document.activeElement?.id;
  const lists = [...main.querySelectorAll("#shelf, #legend")].map((list) => [list.id, list.scrollTop]);
  scrolled.set(shownPage, scrollY);

  tip.hide();
  fill(main, topics.length || view === "about" ? VIEWS[view](state) : emptyView());
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === address(view === "topic" ? "overview" : view));
  }
  document.title = `${main.querySelector("h1").textContent} · ${report.name}`;

  for (const [id, top] of lists) document.getElementById(id)?.scrollTo(0, top);
  if (shownPage) (document.getElementById(focused) ?? main).focus({ preventScroll: true });
  scrollTo(0, (page === shownPage || !followsLink ? scrolled.get(page) : 0) ?? 0);
  main.querySelector(".sought")?.scrollIntoView({ block: "center" });
  shownPage = page;
}

function navigate(hash) {
  try {
    if (hash !== location.hash) history.pushState(null, "", hash);
  } catch {
    // A sandboxed frame, such as MLflow's preview, may not change its address. The views work without that.
  }
  render(hash, true);
}

document.addEventListener("click", (event) => {
  const href = event.target.closest("a")?.getAttribute("href");
  if (!href?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(href);
});
history.scrollRestoration = "manual";
addEventListener("hashchange", () => render(location.hash, false));
render(location.hash, false);
