// The table of causes, worst first. Choosing a finding opens it below.

function showCauses(open) {
  const BADGES = { high: "failed", medium: "partly", low: "inconclusive" };
  const link = (finding) => {
    const button = make("button", "", shortName(finding.op));
    button.title = finding.trigger;
    button.onclick = () => open(finding.id);
    return finding.id ? button : make("code", "", `${shortName(finding.op)} `);
  };
  const rows = data.causes.map((cause) =>
    make(
      "tr",
      cause.isGone ? "faint" : "",
      make("td", "", make("span", `badge ${cause.isGone ? "inconclusive" : BADGES[cause.severity]}`, cause.severity)),
      make("td", "", cause.change && make("b", "", `${cause.change}: `), cause.title),
      make("td", "", make("code", "", cause.where)),
      make("td", "", ...cause.findings.map(link)),
    ),
  );
  byId("cause-rows").append(...rows);
  byId("causes-shown").textContent = data.campaign.causes;
  byId("causes").hidden = rows.length === 0;
}
