// What all charts share: the theme's colours, axes with units, and marks across the plot.

import { el } from "./dom.js";
import { displayUnit, formatNumber } from "./format.js";

/** @import { Curve } from "./types.js" */

/**
 * Chart.js, whose packages bring no types.
 * @type {any}
 */
const ChartJs = Reflect.get(globalThis, "Chart");

/** @type {Map<HTMLCanvasElement, object>} */
const waitingCharts = new Map();

// The pointer picks the nearest point of a dataset that has no line.
ChartJs.Interaction.modes.nearestPoint = (
  /** @type {any} */ chart,
  /** @type {any} */ { x, y },
) => {
  let nearest;
  let least = Infinity;
  for (const { data, index: datasetIndex } of chart.getSortedVisibleDatasetMetas()) {
    if (chart.data.datasets[datasetIndex].showLine) continue;
    for (const [index, element] of data.entries()) {
      const distance = Math.hypot(element.x - x, element.y - y);
      if (distance < least) [least, nearest] = [distance, { element, datasetIndex, index }];
    }
  }
  return nearest ? [nearest] : [];
};

/** @param {string} name Of a custom property in the style sheet. */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * A place for a chart, which `drawCharts` fills once it has a size.
 * @param {string} description For those who cannot see it.
 * @param {object} config
 */
export function chartBox(description, config, size = "small") {
  const canvas = el("canvas", { role: "img", "aria-label": description });
  waitingCharts.set(canvas, config);
  return el("div", { class: `chart ${size}` }, canvas);
}

/** Draws the new view's charts, and frees those of the last. */
export function drawCharts() {
  Object.values(ChartJs.instances).forEach((chart) => chart.destroy());
  const { defaults } = ChartJs;
  Object.assign(defaults, {
    animation: false,
    maintainAspectRatio: false,
    locale: "en-US",
    color: themeColour("quiet"),
    borderColor: themeColour("grid"),
  });
  Object.assign(defaults.font, { family: getComputedStyle(document.body).fontFamily, size: 12 });
  Object.assign(defaults.interaction, { mode: "nearest", intersect: false });
  defaults.plugins.legend.display = false;
  Object.assign(defaults.plugins.tooltip, {
    displayColors: false,
    padding: 10,
    backgroundColor: themeColour("ink"),
    titleColor: themeColour("surface"),
    bodyColor: themeColour("surface"),
  });
  waitingCharts.forEach((config, canvas) => new ChartJs(canvas, config));
  waitingCharts.clear();
}

/**
 * @param {string} title
 * @param {object} [more]
 */
export function linearAxis(title, more) {
  return {
    type: "linear",
    title: { display: title !== "", text: title },
    grid: { color: themeColour("grid"), drawBorder: false, tickLength: 6 },
    ticks: { maxTicksLimit: 6, maxRotation: 0 },
    ...more,
  };
}

/**
 * An axis that spans at least 2% of its values, so that it never magnifies nothing.
 * @param {string} title
 * @param {number} typical
 */
export function valueAxis(title, typical) {
  return linearAxis(title, { suggestedMin: 0.99 * typical, suggestedMax: 1.01 * typical });
}

/**
 * A shaded band from `from` to `to`, or without `to` an upright line.
 * @typedef {{from: number, to?: number, colour: string, label?: string, dash?: number[]}} Marker
 */

/**
 * A plug-in that draws markers behind the data, with labels above the plot as far as they fit.
 * @param {Marker[]} markers
 */
export function markerPlugin(markers) {
  const beforeDatasetsDraw = (/** @type {any} */ { ctx, chartArea: area, scales }) => {
    const place = (/** @type {number} */ x) =>
      Math.min(area.right, Math.max(area.left, scales.x.getPixelForValue(x)));
    let freeUntil = ctx.canvas.clientWidth;
    ctx.save();
    for (const marker of markers.toSorted((a, b) => b.from - a.from)) {
      const x = place(marker.from);
      ctx.fillStyle = ctx.strokeStyle = themeColour(marker.colour);
      if (marker.to === undefined) {
        ctx.setLineDash(marker.dash ?? []);
        ctx.beginPath();
        ctx.moveTo(x, area.top - (marker.label ? 4 : 0));
        ctx.lineTo(x, area.bottom);
        ctx.stroke();
      } else {
        ctx.fillRect(x, area.top, place(marker.to) - x, area.height);
      }
      ctx.font = `11px ${ChartJs.defaults.font.family}`;
      const { width } = ctx.measureText(marker.label ?? "");
      const left = Math.min(x - width / 2, ctx.canvas.clientWidth - width);
      if (marker.label && left >= 0 && left + width <= freeUntil) {
        ctx.fillText(marker.label, left, area.top - 8);
        freeUntil = left - 10;
      }
    }
    ctx.restore();
  };
  return { id: "markers", beforeDatasetsDraw };
}

/**
 * One quantity against time or a count.
 * @param {Curve} curve
 * @param {{name: string, unit: string, across: string, markers?: Marker[], size?: string,
 *   reference?: Curve | null}} about `reference` is drawn behind it, in dashes.
 */
export function curveChart(curve, { name, unit, across, markers = [], size, reference }) {
  const typical = curve.y.findLast((y) => y !== null) ?? 0;
  const [shown, factor] = displayUnit(unit, typical);
  const line = (/** @type {Curve} */ { x, y }, /** @type {string} */ colour) => ({
    data: y.map((value, i) => ({ x: x[i], y: value === null ? null : value * factor })),
    showLine: true,
    borderColor: themeColour(colour),
    backgroundColor: themeColour(colour),
    borderWidth: 1.5,
    pointRadius: y.length <= 60 ? 2 : 0,
  });
  const behind = reference
    ? [{ label: "Reference", ...line(reference, "baseline"), borderDash: [5, 4] }]
    : [];
  const label = (/** @type {any} */ { parsed }) =>
    `${formatNumber(parsed.y)} ${shown} at ${across.toLowerCase()} ${formatNumber(parsed.x)}`;
  const isCount = curve.x.every(Number.isInteger);
  return chartBox(`${name} in ${shown}, against ${across}`, {
    type: "scatter",
    data: { datasets: [{ label: name, ...line(curve, "data") }, ...behind] },
    options: {
      interaction: { axis: "x" },
      scales: {
        x: linearAxis(across, {
          bounds: "data",
          grid: { display: false, drawBorder: false },
          ticks: { maxTicksLimit: 7, maxRotation: 0, precision: isCount ? 0 : undefined },
        }),
        y: valueAxis(size && shown ? `${name} (${shown})` : shown || name, typical * factor),
      },
      plugins: { tooltip: { callbacks: { label } } },
    },
    plugins: [markerPlugin(markers)],
  }, size);
}
