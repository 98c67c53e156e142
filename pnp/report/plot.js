const COLORS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"];
// The y range of a convergence plot in dB, below the highest PSNR. The first iterates are far lower, and would flatten the rest.
const CONVERGENCE_RANGE_DB = 12;

function appendSvgElement(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

function appendHtmlElement(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Append a line plot with a logarithmic x axis to `parent`. `series` is a list of [name, [[x, y], ...]], and the index of a
// name in `colorOrder` selects its color. The SVG is drawn at its displayed size, so its font size is the same on every screen.
function drawPlot(parent, title, xLabel, yLabel, series, colorOrder, maxYRange = Infinity) {
  const allPoints = series.flatMap(([, points]) => points);
  if (!allPoints.length) return;
  const container = appendHtmlElement(parent, "div");
  appendHtmlElement(container, "h3", {textContent: title});
  const width = container.clientWidth, area = {left: 64, right: width - 12, top: 8, bottom: 230};

  const toLog = x => Math.log10(Math.max(x, 1e-4));
  const xValues = allPoints.map(([x]) => toLog(x)), yValues = allPoints.map(([, y]) => y);
  const highest = Math.max(...yValues), lowest = Math.max(Math.min(...yValues), highest - maxYRange);
  const yMargin = (highest - lowest) * 0.06 || Math.abs(highest) * 0.01 || 1;
  const xMin = Math.min(...xValues) - 0.2, xMax = Math.max(...xValues) + 0.2, yMin = lowest - yMargin, yMax = highest + yMargin;
  const toPixelX = x => area.left + (area.right - area.left) * (toLog(x) - xMin) / (xMax - xMin);
  const toPixelY = y => area.bottom - (area.bottom - area.top) * (Math.max(y, yMin) - yMin) / (yMax - yMin);

  const svg = appendSvgElement(container, "svg", {viewBox: `0 0 ${width} ${area.bottom + 42}`, role: "img", "aria-label": title});
  appendSvgElement(svg, "text", {x: (area.left + area.right) / 2, y: area.bottom + 36, "text-anchor": "middle"}, xLabel);
  appendSvgElement(svg, "text", {transform: `translate(12 ${(area.top + area.bottom) / 2}) rotate(-90)`, "text-anchor": "middle"}, yLabel);
  const decadeWidth = (area.right - area.left) / (xMax - xMin);
  for (let exponent = Math.floor(xMin); exponent <= xMax; exponent++) {
    for (const mantissa of decadeWidth < 140 ? [1] : [1, 2, 5]) {
      const x = +(mantissa * 10 ** exponent).toPrecision(1);
      if (toLog(x) < xMin || toLog(x) > xMax) continue;
      appendSvgElement(svg, "line", {x1: toPixelX(x), x2: toPixelX(x), y1: area.top, y2: area.bottom, stroke: "#e5e8eb"});
      appendSvgElement(svg, "text", {x: toPixelX(x), y: area.bottom + 17, "text-anchor": "middle"}, x);
    }
  }
  const magnitude = 10 ** Math.floor(Math.log10((yMax - yMin) / 2));
  const tickStep = magnitude * ([1, 2, 5].find(mantissa => (yMax - yMin) / (mantissa * magnitude) < 8) ?? 10);
  for (let index = 0, firstTick = Math.ceil(yMin / tickStep); index < 10 && (firstTick + index) * tickStep <= yMax; index++) {
    const y = +((firstTick + index) * tickStep).toPrecision(6), label = y && Math.abs(y) < 1e-3 ? y.toExponential() : y;
    appendSvgElement(svg, "line", {x1: area.left, x2: area.right, y1: toPixelY(y), y2: toPixelY(y), stroke: "#e5e8eb"});
    appendSvgElement(svg, "text", {x: area.left - 6, y: toPixelY(y) + 4, "text-anchor": "end"}, label);
  }

  const legend = appendHtmlElement(container, "div", {className: "legend"});
  const names = [...new Set([...colorOrder, ...series.map(([name]) => name)])];
  for (const [name, points] of series) {
    const color = COLORS[names.indexOf(name) % COLORS.length], [lastX, lastY] = points.at(-1);
    const vertices = points.map(([x, y]) => `${toPixelX(x)},${toPixelY(y)}`).join(" ");
    appendSvgElement(svg, "polyline", {points: vertices, fill: "none", stroke: color, "stroke-width": 1.6});
    const marker = appendSvgElement(svg, "circle", {cx: toPixelX(lastX), cy: toPixelY(lastY), r: 4.5, fill: color});
    appendSvgElement(marker, "title", {}, `${name}: ${+lastY.toPrecision(4)}`);
    appendHtmlElement(legend, "span", {textContent: name}).style.setProperty("--color", color);
  }
}
