const MARGIN = 16;
const LEGEND_GAP = 10;
const PAINTS = ["fill", "stroke"];

/** Saves a figure's drawing and legend as one SVG file that needs no style sheet, in the colours now shown. */
export function downloadFigure(figure: HTMLElement, title: string): void {
  const drawing = figure.querySelector<SVGSVGElement>("svg.drawing");
  if (!drawing) return;
  const legend = figure.querySelector(".legend");
  const legendBox = legend?.getBoundingClientRect() ?? new DOMRect();
  const drawingBox = drawing.getBoundingClientRect();
  const top = MARGIN + (legend ? legendBox.height + LEGEND_GAP : 0);
  const width = Math.ceil(Math.max(drawingBox.width, legendBox.width) + 2 * MARGIN);
  const height = Math.ceil(top + drawingBox.height + MARGIN);
  const { fontFamily, backgroundColor, color } = getComputedStyle(figure);

  const file = create("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": fontFamily, color });
  file.append(create("title", {}, title), create("rect", { width, height, fill: backgroundColor }));
  for (const part of legend?.querySelectorAll("svg, span") ?? []) {
    const box = part.getBoundingClientRect();
    const [x, y] = [MARGIN + box.x - legendBox.x, MARGIN + box.y - legendBox.y];
    const label = { x, y: y + box.height / 2, dy: "0.35em", "font-size": 12, fill: getComputedStyle(part).color };
    file.append(part instanceof SVGSVGElement ? paintedCopy(part, x, y) : create("text", label, part.textContent));
  }
  file.append(paintedCopy(drawing, MARGIN, top));

  const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" }));
  const download = `${title.toLowerCase().replace(/\W+/g, "-")}.svg`;
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}

function create(name: string, attributes: Record<string, string | number>, text = ""): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [attribute, value] of Object.entries(attributes)) element.setAttribute(attribute, String(value));
  element.textContent = text;
  return element;
}

/** Copies a drawing with each CSS variable replaced by the colour that it now has. */
function paintedCopy(original: SVGSVGElement, x: number, y: number): SVGElement {
  const copy = original.cloneNode(true) as SVGSVGElement;
  const copies = [copy, ...copy.querySelectorAll("*")];
  for (const [index, element] of [original, ...original.querySelectorAll("*")].entries()) {
    for (const paint of PAINTS.filter((name) => element.getAttribute(name)?.startsWith("var("))) {
      copies[index]?.setAttribute(paint, getComputedStyle(element).getPropertyValue(paint));
    }
  }
  copy.setAttribute("overflow", "visible");
  const group = create("g", { transform: `translate(${x} ${y})` });
  group.append(copy);
  return group;
}
