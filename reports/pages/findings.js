// The list of findings. The evidence of each is built when it is first opened.

function copyable(command) {
  const code = make("code", "", command);
  const button = make("button", "", "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code); // For browsers that withhold the clipboard.
    await navigator.clipboard?.writeText(command);
  };
  return [make("div", "command", code, button)];
}

function factsOf(finding) {
  const facts = [
    ["Arguments", finding.arguments && [make("code", "", finding.arguments)]],
    ["On packed copies", finding.twin && [finding.twin]],
    ["Native PyTorch", finding.native && [finding.native]],
    ...finding.caveats.map((caveat) => ["Note", [caveat]]),
    ["Replay", copyable(`layoutfuzz replay ${finding.file}`)],
    ["File an issue", copyable(`layoutfuzz export ${finding.file} --as issue`)],
  ];
  const rows = facts.flatMap(([term, nodes]) => (nodes ? [make("dt", "", term), make("dd", "", ...nodes)] : []));
  return make("dl", "facts", ...rows);
}

function evidenceOf(finding) {
  const summaries = finding.symptoms.map((symptom) => make("div", "", make("code", "symptom", symptom.summary)));
  const logs = finding.symptoms.filter((symptom) => symptom.log).map((symptom) => make("pre", "", symptom.log));
  const lead = make("div", "", `The kernel ${finding.meaning}.`, ...summaries);
  const where = finding.where ? [make("div", "", make("code", "", finding.where), " ", finding.access ?? "")] : [];
  if (finding.excerpt) where.push(make("pre", "", finding.excerpt));
  return make("div", "evidence", lead, ...where, ...logs, ...drawCase(finding), factsOf(finding));
}

function makeCard(finding) {
  const title = [make("span", "badge partly", finding.kind), make("b", "", shortName(finding.op))];
  const card = make("details", "finding", make("summary", "", ...title, make("span", "faint", finding.trigger)));
  card.id = finding.id;
  card.ontoggle = () => {
    if (card.open && card.children.length === 1) card.append(evidenceOf(finding));
  };
  card.firstChild.onclick = () => {
    if (!card.open) history.replaceState(null, "", `#${finding.id}`);
  };
  return card;
}

class FindingList {
  constructor(findings) {
    this.cards = new Map(findings.map((finding) => [finding, makeCard(finding)]));
    this.nothing = make("p", "nothing", findings.length ? "No finding matches." : "No findings.");
    for (const card of [...this.cards.values(), this.nothing]) byId("findings").append(card);
  }

  show(findings) {
    for (const [finding, card] of this.cards) card.hidden = !findings.has(finding);
    this.nothing.hidden = findings.size > 0;
  }

  // The finding with this id if it is shown, else the first that is.
  open(id) {
    const shown = [...this.cards.values()].filter((card) => !card.hidden);
    const card = shown.find((each) => each.id === id) ?? shown[0];
    if (!card) return;
    card.open = true;
    card.ontoggle();
    const pane = byId("findings");
    pane.scrollTop += card.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  }
}
