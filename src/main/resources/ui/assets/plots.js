// Plots the samples that each refresh brings in #plots. The tab keeps them, so they outlast a visit to another page.
(() => {
  "use strict";
  const KEPT_SECONDS = 300;
  const SHORTEST_AXIS_SECONDS = 60;
  // Another replica reports its counters only now and then, so a rate spans several samples.
  const RATE_SECONDS = 3.5;
  const GAP_SECONDS = 15;
  const HEIGHT = 132;
  const STORED = `samples:${location.pathname}`;

  const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
  const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" }).format;
  const duration = (millis) =>
    millis < 1000 ? `${Math.round(millis)} ms` : millis < 120_000 ? `${short(millis / 1000)} s` : `${short(millis / 60_000)} min`;

  let samples = JSON.parse(sessionStorage.getItem(STORED) ?? "[]");

  const rates = (counter) =>
    samples.map((sample, index) => {
      const earlier = samples.slice(0, index).filter(({ at }) => sample.at - at < GAP_SECONDS);
      const base = earlier.findLast(({ at }) => sample.at - at >= RATE_SECONDS) ?? earlier[0];
      // A counter falls when the service restarts or an entity is deleted.
      return base && sample[counter] >= base[counter] ? (sample[counter] - base[counter]) / (sample.at - base.at) : null;
    });

  const KINDS = {
    throughput: { series: () => [rates("changes"), rates("copied")], format: (rate) => `${short(rate)}/s`, lowestTop: 2 },
    lag: { series: () => [samples.map(({ lag }) => lag)], format: duration, lowestTop: 20 },
  };

  function create(figure) {
    const { series, format, lowestTop } = KINDS[figure.dataset.plot];
    const labels = [...figure.querySelectorAll(".series")];
    const area = figure.lastElementChild;
    // Colours are read at each drawing, since a canvas does not follow the theme.
    const colour = (element) => () => getComputedStyle(element).borderTopColor;
    const axis = { stroke: () => getComputedStyle(labels[0]).color, font: `11px ${getComputedStyle(figure).fontFamily}`, ticks: { show: false } };
    const showValues = (plot) =>
      labels.forEach((label, index) => {
        const value = plot.data[index + 1].at(plot.cursor.idx ?? -1);
        label.lastElementChild.textContent = value == null ? "–" : format(value);
      });
    const plot = new uPlot({
      width: area.clientWidth,
      height: HEIGHT,
      padding: [8, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: {
        x: { range: () => [Math.min(samples[0].at, samples.at(-1).at - SHORTEST_AXIS_SECONDS), samples.at(-1).at] },
        y: { range: (_, min, max) => [0, Math.max(lowestTop, (max ?? 0) * 1.15)] },
      },
      axes: [
        { ...axis, size: 24, space: 90, grid: { show: false }, values: (_, ticks) => ticks.map((at) => clock(at * 1000)) },
        { ...axis, size: 54, space: 26, grid: { stroke: colour(figure), width: 1 }, values: (_, ticks) => ticks.map(format) },
      ],
      series: [{}, ...labels.map((label) => ({
        stroke: colour(label),
        fill: () => `color-mix(in srgb, ${colour(label)()} 10%, transparent)`,
        width: 1.5,
        points: { show: false },
      }))],
      hooks: { setCursor: [showValues], setData: [showValues] },
    }, data(series), area);
    new ResizeObserver(() => plot.setSize({ width: area.clientWidth, height: HEIGHT })).observe(area);
    return plot;
  }

  const data = (series) => [samples.map(({ at }) => at), ...series()];

  function draw() {
    const section = document.getElementById("plots");
    if (!section) return;
    const { at, changes, copied, lag } = section.dataset;
    const sample = { at: at / 1000, changes: +changes, copied: +copied, lag: lag === undefined ? null : +lag };
    samples = samples.filter((earlier) => earlier.at > sample.at - KEPT_SECONDS);
    const last = samples.at(-1);
    // Nobody looked in between, which must not be drawn as a line.
    if (last && sample.at - last.at > GAP_SECONDS) samples.push({ at: last.at + 1, lag: null });
    if (!last || sample.at - last.at > 0.5) samples.push(sample);
    sessionStorage.setItem(STORED, JSON.stringify(samples));
    for (const figure of section.children) {
      figure.plot ??= create(figure);
      figure.plot.setData(data(KINDS[figure.dataset.plot].series));
    }
  }

  document.addEventListener("htmx:load", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  new MutationObserver(draw).observe(document.documentElement, { attributeFilter: ["data-theme"] });
})();
