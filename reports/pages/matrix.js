// The table of operators by layout class.

const STATES = [
  ["passed", "passed"],
  ["partly", "some failed"],
  ["failed", "most failed"],
  ["declined", "declined"],
  ["inconclusive", "inconclusive"],
  ["untried", "never tried"],
];
const HINT =
  "Point at a cell for its counts, and choose an operator for its findings. " +
  "A case counts in every class that one of its tensors has.";

// A cell is [layout, dtype, passed, failed, declined, inconclusive]. `dtype` is -1 for all.
function countsByLayout(op, dtype) {
  const sums = data.campaign.layouts.map(() => [0, 0, 0, 0]);
  for (const cell of op.cells) {
    if (dtype >= 0 && cell[1] !== dtype) continue;
    for (let i = 0; i < 4; i++) sums[cell[0]][i] += cell[i + 2];
  }
  return sums;
}

function stateOf([passed, failed, declined, other]) {
  if (failed) return failed > passed ? "failed" : "partly";
  if (passed) return "passed";
  if (declined) return "declined";
  return other ? "inconclusive" : "untried";
}

function describeCell(op, layout, dtype) {
  const cells = op.cells.filter((cell) => cell[0] === layout && (dtype < 0 || cell[1] === dtype));
  const sums = countsByLayout(op, dtype)[layout];
  const parts = ["passed", "failed", "declined", "inconclusive"].flatMap((outcome, i) => {
    const dtypes = cells.filter((cell) => cell[i + 2]).map((cell) => data.campaign.dtypes[cell[1]]);
    return sums[i] ? [`${count(sums[i])} ${outcome} (${dtypes.join(", ")})`] : [];
  });
  return `${op.name}, ${data.campaign.layouts[layout]}: ${parts.join("; ") || "never tried"}`;
}

class Matrix {
  constructor(operators, choose) {
    const table = byId("matrix");
    const columns = data.campaign.layouts.map((name) => make("th", "", make("span", "", name)));
    table.tHead.append(make("tr", "", make("th"), make("th", "", "cases"), ...columns));
    byId("legend").append(...legendItems(STATES));
    this.rows = new Map(operators.map((op) => [op, this.makeRow(op, choose)]));
    for (const row of this.rows.values()) table.tBodies[0].append(row);
    byId("readout").textContent = HINT;
  }

  makeRow(op, choose) {
    // A module's path would leave no room for the entry point's own name.
    const name = make("button", "", shortName(op.name).replace(/^[^:]*\.[^:]*::/, ""));
    name.title = op.name;
    name.title = op.name;
    name.onclick = () => choose(op);
    const cells = data.campaign.layouts.map(() => make("td"));
    const head = [make("th", "", name), make("td", "cases", count(op.cases))];
    head[0].scope = "row";
    const row = make("tr", op.standing === "failed" ? "guilty" : "", ...head, ...cells);
    row.onmouseover = name.onfocus = ({ target }) => {
      const layout = cells.indexOf(target);
      const first = layout < 0 ? `${op.name}: ${op.standing}` : describeCell(op, layout, this.dtype);
      byId("readout").textContent = [first, ...op.notes].join("\n");
    };
    return row;
  }

  paint(op, row) {
    countsByLayout(op, this.dtype).forEach((counts, layout) => {
      const cell = row.cells[layout + 2];
      cell.className = stateOf(counts);
      cell.ariaLabel = STATES.find(([state]) => state === cell.className)[1];
    });
  }

  show(operators, dtype, chosen) {
    const repaints = dtype !== this.dtype;
    this.dtype = dtype;
    for (const [op, row] of this.rows) {
      if (repaints) this.paint(op, row);
      row.hidden = !operators.has(op);
      row.classList.toggle("chosen", op === chosen);
    }
  }
}
