// The header and the filters.

const STANDINGS = ["failed", "declined", "inconclusive", "never tried", "passed"];
const operators = [...data.operators].sort((a, b) => STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing));
const operatorNamed = new Map(operators.map((op) => [op.name, op]));
let chosen = null;

function showHeader() {
  const isTested = operators.some((op) => op.standing === "passed");
  const [state, headline] = data.findings.length
    ? ["failed", plural(data.findings.length, "finding")]
    : isTested
      ? ["passed", "No findings"]
      : ["declined", "Nothing was tested"];
  document.title = `${headline}: ${data.campaign.target}`;
  byId("headline").textContent = headline;
  byId("headline").classList.add(state);
  for (const id of ["target", "counts", "environment"]) byId(id).textContent = data.campaign[id];
}

function offerChoices() {
  const offer = (id, values, items) => {
    for (const value of values) {
      const number = items.filter((item) => item[id] === value).length;
      if (number) byId(id).add(new Option(`${value} (${count(number)})`, value));
    }
  };
  offer("standing", STANDINGS, operators);
  offer("kind", [...new Set(data.findings.map((finding) => finding.kind))].sort(), data.findings);
  const tried = new Set(operators.flatMap((op) => op.cells.map((cell) => cell[1])));
  data.campaign.dtypes.forEach((name, dtype) => tried.has(dtype) && byId("dtype").add(new Option(name)));
}

function applyFilters() {
  const [standing, kind, dtype] = ["standing", "kind", "dtype"].map((id) => byId(id).value);
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const hasWords = (text) => words.every((word) => text.toLowerCase().includes(word));
  const stands = (op) => !standing || op.standing === standing;
  const matching = data.findings.filter(
    (finding) =>
      stands(operatorNamed.get(finding.op)) &&
      (!kind || finding.kind === kind) &&
      hasWords(`${finding.op} ${finding.kind} ${finding.trigger}`),
  );
  const guilty = new Set(matching.map((finding) => finding.op));
  const rows = new Set(operators.filter((op) => guilty.has(op.name) || (!kind && stands(op) && hasWords(op.name))));
  if (!rows.has(chosen)) chosen = null;
  const cards = new Set(matching.filter((finding) => !chosen || finding.op === chosen.name));
  matrix.show(rows, data.campaign.dtypes.indexOf(dtype), chosen);
  findingList.show(cards);
  const share = (shown, all) => (shown.size === all.length ? "" : `${count(shown.size)} of `) + count(all.length);
  byId("operators-shown").textContent = share(rows, operators);
  byId("findings-shown").textContent = share(cards, data.findings) + (chosen ? `, in ${chosen.name}` : "");
}

function choose(op) {
  chosen = op === chosen ? null : op;
  applyFilters();
  if (chosen) findingList.open();
}

const matrix = new Matrix(operators, choose);
const findingList = new FindingList(data.findings);
const filters = byId("filters");
filters.oninput = applyFilters;
filters.onsubmit = (event) => event.preventDefault();
filters.onreset = (event) => {
  event.preventDefault();
  for (const field of filters.querySelectorAll("input, select")) field.value = "";
  choose(null);
};
window.onhashchange = () => findingList.open(location.hash.slice(1));
showHeader();
showCauses((id) => {
  filters.onreset({ preventDefault() {} });
  history.replaceState(null, "", `#${id}`);
  findingList.open(id);
});
showArguments();
offerChoices();
applyFilters();
window.onhashchange();
