// Draws a tensor twice: as the storage that holds it, and as the view that a kernel should see.

const MAX_CELLS = 256;
const MAX_COLUMNS = 20;
const MAX_ELEMENTS = 1 << 18;

const product = (sizes) => sizes.reduce((total, size) => total * size, 1);
const tuple = (dims) => `(${dims.join(", ")}${dims.length === 1 ? "," : ""})`;

function unravel(position, sizes) {
  const index = [];
  for (let dim = sizes.length - 1; dim >= 0; dim--) {
    index[dim] = position % sizes[dim];
    position = Math.floor(position / sizes[dim]);
  }
  return index;
}

function addressOf(tensor, index) {
  return index.reduce((address, at, dim) => address + at * tensor.strides[dim], tensor.offset);
}

function brief(value = "") {
  if (value.length <= 6) return value;
  const rounded = Number(Number(value).toPrecision(3));
  if (Number.isNaN(rounded)) return value.slice(0, 9) + (value.length > 9 ? "…" : "");
  return String(rounded).length > 7 ? rounded.toExponential(0) : String(rounded);
}

function makeCell(className, text, title, address) {
  const cell = make("div", `cell ${className}`, text);
  cell.title = title;
  if (address !== undefined) cell.dataset.address = address;
  return cell;
}

function makeDrawing(className, title, columns, cells) {
  const grid = make("div", "cells");
  grid.style.gridTemplateColumns = `repeat(${columns}, auto)`;
  grid.append(...cells);
  return make("div", `drawing ${className}`, make("h3", "", title), grid);
}

// In row-major order, with the last dim across.
function drawElements(className, title, sizes, cellAt) {
  const total = product(sizes);
  const shown = Math.min(total, MAX_CELLS);
  const cells = Array.from({ length: shown }, (_, position) => cellAt(position, unravel(position, sizes)));
  if (shown < total) cells.push(make("div", "skipped", `and ${count(total - shown)} more`));
  if (total === 0) cells.push(make("div", "skipped", "no elements"));
  const last = sizes.at(-1) ?? 1;
  return makeDrawing(className, title, last > MAX_COLUMNS ? 16 : Math.max(last, 1), cells);
}

// A row for each step of the largest stride that fits, so that steps and padding line up.
function rowLength(tensor) {
  const strides = tensor.strides.filter((_, dim) => tensor.sizes[dim] > 1);
  const fitting = strides.filter((stride) => stride > 1 && stride <= MAX_COLUMNS);
  if (strides.length > 1 && fitting.length && tensor.storageElements > 8) return Math.max(...fitting);
  return tensor.storageElements > MAX_COLUMNS ? 16 : Math.max(tensor.storageElements, 1);
}

// The row-major positions at each address that the view covers.
function positionsByAddress(tensor) {
  const positions = new Map();
  for (let position = 0, total = product(tensor.sizes); position < total; position++) {
    const address = addressOf(tensor, unravel(position, tensor.sizes));
    if (!positions.has(address)) positions.set(address, []);
    positions.get(address).push(position);
  }
  return positions;
}

function storageCell(tensor, address, positions, marks) {
  const isInside = address >= 0 && address < tensor.storageElements;
  const isWritten = address === marks.written;
  if (!positions) {
    const what = isWritten ? "written by the kernel" : `filled with poison: ${tensor.poison}`;
    const className = isWritten ? "wrong" : isInside ? "gap" : "outside";
    const place = isInside ? "outside the view" : "outside the storage";
    return makeCell(className, isWritten ? brief(marks.value) : "", `${address}: ${place}, ${what}`);
  }
  const names = positions.slice(0, 8).map((at) => `${tensor.name}[${unravel(at, tensor.sizes)}]`);
  const isMarked = positions.some((position) => marks.positions.has(position));
  const className = `covered ${isWritten ? "wrong" : isMarked ? "marked" : ""}`;
  const cell = makeCell(className, brief(tensor.values[positions[0]]), `${address}: ${names.join(" = ")}`, address);
  if (positions.length > 1) cell.append(make("sup", "", `×${positions.length}`));
  return cell;
}

function drawStorage(tensor, marks) {
  const title = `storage of ${plural(tensor.storageElements, "element")}`;
  if (product(tensor.sizes) > MAX_ELEMENTS)
    return makeDrawing("storage", title, 1, [make("div", "skipped", "too large to draw")]);
  const positions = positionsByAddress(tensor);
  const width = rowLength(tensor);
  const rowOf = (address) => Math.floor(address / width);
  const ends = tensor.storageElements ? [0, tensor.storageElements - 1] : [];
  const notable = [...ends, ...(marks.written === undefined ? [] : [marks.written])];
  const rows = [...new Set([...positions.keys(), ...notable].map(rowOf))].sort((a, b) => a - b);
  const cells = [];
  const addRow = (row) => {
    cells.push(make("div", "address", String(row * width)));
    for (let address = row * width; address < (row + 1) * width; address++) {
      const isShown = address >= Math.min(...notable) && address <= Math.max(...notable);
      cells.push(isShown ? storageCell(tensor, address, positions.get(address), marks) : make("div"));
    }
  };
  const drawn = rows.filter((row, i) => i < MAX_CELLS / width || row === rowOf(marks.written));
  drawn.forEach((row, i) => {
    const between = i === 0 ? 0 : row - drawn[i - 1] - 1;
    if (between > 2) cells.push(make("div", "skipped", `⋮ ${count(between * width)} elements`));
    else for (let skipped = row - between; skipped < row; skipped++) addRow(skipped);
    addRow(row);
  });
  if (drawn.at(-1) !== rows.at(-1)) cells.push(make("div", "skipped", "⋮ and more"));
  return makeDrawing("storage", title, width + 1, cells);
}

// What the symptoms say about this tensor: elements at a wrong index, and an address written to.
function marksOn(tensor, symptoms) {
  const marks = { positions: new Set() };
  for (const symptom of symptoms) {
    if (symptom.sizes.join() === tensor.sizes.join())
      for (const position of symptom.wrong) marks.positions.add(position);
    const { stray, changed } = symptom;
    if (stray?.tensor === tensor.name) Object.assign(marks, { written: stray.element, value: symptom.actual });
    if (changed?.tensor === tensor.name) marks.written = addressOf(tensor, changed.index);
  }
  return marks;
}

function drawTensor(tensor, finding) {
  const marks = marksOn(tensor, finding.symptoms);
  const view = drawElements("view", "view", tensor.sizes, (position, index) => {
    const [address, value] = [addressOf(tensor, index), tensor.values[position]];
    const title = `${tensor.name}[${index}] = ${value}, at ${address} in the storage`;
    return makeCell(`covered ${marks.positions.has(position) ? "marked" : ""}`, brief(value), title, address);
  });
  const sharers = finding.tensors.filter((other) => other !== tensor && other.storage === tensor.storage);
  const facts = [
    `sizes ${tuple(tensor.sizes)}, strides ${tuple(tensor.strides)}, offset ${tensor.offset}`,
    ...(tensor.misalignment ? [`${tensor.misalignment} bytes past alignment`] : []),
    ...sharers.map((other) => `shares its storage with ${other.name}`),
  ];
  const code = make("code", "", `${tensor.name} = ${tensor.construction}`);
  const caption = make("figcaption", "", code, make("span", "faint", facts.join(", ")));
  const figure = make("figure", "", caption, make("div", "drawings", drawStorage(tensor, marks), view));
  figure.onmouseover = figure.onmouseleave = ({ target }) => {
    for (const cell of figure.querySelectorAll("[data-address]"))
      cell.classList.toggle("linked", cell.dataset.address === target.dataset.address);
  };
  return figure;
}

// A reproducer lists only the first wrong elements, and has the values of the very first.
function drawResult(symptom) {
  const wrong = new Set(symptom.wrong);
  const drawing = drawElements("result", `sizes ${tuple(symptom.sizes)}`, symptom.sizes, (position, index) => {
    if (position === symptom.wrong[0])
      return makeCell("wrong", brief(symptom.actual), `[${index}] is ${symptom.actual}, expected ${symptom.expected}`);
    if (wrong.has(position)) return makeCell("wrong", "✕", `[${index}] is wrong`);
    const isKnown = symptom.listsAll || position < symptom.wrong.at(-1);
    return makeCell(isKnown ? "right" : "unlisted", isKnown ? "" : "?", `[${index}] is not listed as wrong`);
  });
  const first = `[${unravel(symptom.wrong[0], symptom.sizes).join(", ")}] is ${symptom.actual}, expected ${symptom.expected}`;
  return make("figure", "", make("figcaption", "", make("code", "", "result"), make("span", "faint", first)), drawing);
}

function drawCase(finding) {
  const results = finding.symptoms.filter((symptom) => symptom.wrong.length).map(drawResult);
  const figures = [...finding.tensors.map((tensor) => drawTensor(tensor, finding)), ...results];
  const key = [
    ["covered", "in the view"],
    ["gap", "in the storage only"],
    ["outside", "outside the storage"],
    ["marked", "at the index of a wrong result"],
    ["wrong", "wrong, or overwritten"],
  ].filter(([className]) => figures.some((figure) => figure.querySelector(`.${className}`)));
  return key.length ? [...figures, make("ul", "legend", ...legendItems(key))] : figures;
}
