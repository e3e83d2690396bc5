// A topic's share by period: in full, and in miniature.

const CHART = { height: 260, top: 14, left: 44, bottom: 28, widestColumn: 64, roomForDate: 104 };

/** The shares, and the highest that the axis must hold. Thin periods may run over it. */
function seriesOf(topic, unit) {
  const { periods, first_day } = report.trends[unit];
  const shares = periods.map((period) => period.counts[topic.column] / period.total);
  const highest = Math.max(0, ...shares.filter((_, place) => !periods[place].is_thin)) || Math.max(...shares) || 0.01;
  const isEarly = (period) => topic.since > first_day && period.start < topic.since;
  return { periods, shares, highest, isEarly, nSlots: periods.at(-1).slot - periods[0].slot + 1 };
}

function sparkline(topic, unit) {
  const { periods, shares, highest, isEarly, nSlots } = seriesOf(topic, unit);
  const columns = (isPale) => periods.map((period, place) => {
    const height = Math.min(shares[place] / highest, period.is_thin ? 0.999 : 1).toFixed(3);
    return (period.is_thin || isEarly(period)) === isPale ? `M${period.slot - periods[0].slot} 1h.8v-${height}h-.8z` : "";
  }).join("");
  const frame = { viewBox: `0 0 ${Math.max(nSlots, 8)} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  return svg("svg.sparkline", { ...frame, style: coloured(topic) },
    svg("path", { d: columns(false) }), svg("path.pale", { d: columns(true) }));
}

function roundStep(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  return power * [1, 2, 5, 10].find((factor) => factor * power * 4.5 >= highest);
}

/** `quoted` has the starts of the periods with sentences to show. Arrow keys choose a period too. */
function columnChart(topic, unit, chosen, quoted, choose) {
  const series = seriesOf(topic, unit);
  const onkeydown = (event) => {
    const now = series.periods.indexOf(chosen);
    const next = series.periods[{ ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: series.periods.length - 1 }[event.key]];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(next);
  };
  const label = `${topic.label}: share of sentences by ${unit}. Choose a ${unit} with the arrow keys.`;
  const frame = h(".chart", { id: "chart", tabindex: 0, role: "group", "aria-label": label, style: coloured(topic), onkeydown });
  return responsive(frame, (width) => fill(frame, chartDrawing(topic, unit, series, width, chosen, quoted, choose)));
}

function chartDrawing(topic, unit, { periods, shares, highest, isEarly, nSlots }, width, chosen, quoted, choose) {
  const { height, top, left, bottom } = CHART;
  const step = roundStep(highest), nSteps = Math.ceil(highest / step - 1e-9), floor = height - bottom;
  const pitch = Math.min((width - left) / nSlots, CHART.widestColumn), gap = pitch > 3 ? Math.min(pitch * 0.2, 8) : 0;
  const x = (period) => left + (period.slot - periods[0].slot) * pitch;
  const y = (share) => floor - (floor - top) * Math.min(share / (step * nSteps), 1);

  const grid = Array.from({ length: nSteps + 1 }, (_, n) => [
    svg("line.grid", { x1: left, x2: width, y1: y(n * step), y2: y(n * step) }),
    svg("text", { x: left - 8, y: y(n * step) + 4, "text-anchor": "end" }, `${+(100 * n * step).toPrecision(3)}%`),
  ]);
  const early = periods.filter(isEarly);
  const columns = periods.map((period, place) => {
    const isPale = period.is_thin || isEarly(period), middle = x(period) + pitch / 2;
    const told = () => [h("b", periodName(period.start, unit)), h("div", periodFigures(topic, period))];
    return svg(`g.column${period === chosen ? ".chosen" : ""}`, { "data-start": period.start, onclick: () => choose(period), ...tip.of(told) },
      svg("rect.reach", { x: x(period), y: top, width: pitch, height: floor - top }),
      svg(`rect.value${isPale ? ".pale" : ""}`, { x: x(period) + gap / 2, y: y(shares[place]), width: pitch - gap, height: floor - y(shares[place]) }),
      quoted?.has(period.start) && svg("circle", { cx: middle, cy: floor + 5, r: 1.6 }),
      period === chosen && svg("path.pointer", { d: `M${middle} ${y(shares[place]) - 3}l-5 -8h10z` }));
  });
  const cuts = periods.filter((period) => period.follows_cut).map((period) =>
    svg("path.cut", { d: `M${x(period) - 1.5 * pitch - 5} ${floor + 5}l5 -10m0 10l5 -10` }));
  let free = 0;
  const dates = periods.map((period) => {
    const middle = x(period) + pitch / 2;
    if (middle < free || middle > width - 36) return null;
    free = middle + CHART.roomForDate;
    return [
      svg("line.tick", { x1: middle, x2: middle, y1: floor, y2: floor + 4 }),
      svg("text", { x: middle, y: height - 7, "text-anchor": "middle" }, periodName(period.start, unit)),
    ];
  });
  return svg("svg", { width, height, "aria-hidden": true },
    early.length > 0 && svg("rect.early", { x: left, y: top, width: x(early.at(-1)) + pitch - left, height: floor - top }),
    grid, dates, columns, cuts);
}

function periodFigures(topic, period) {
  const n = period.counts[topic.column];
  return `${number(n)} of ${counted(period.total, "sentence")} (${percent(n / period.total)})`;
}
