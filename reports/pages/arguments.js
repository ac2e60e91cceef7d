// The table of what each layout of each argument does.

function showArguments() {
  const rows = data.arguments.map((row) =>
    make(
      "tr",
      "",
      make("td", "", make("code", "", shortName(row.op))),
      make("td", "", make("code", "", row.argument)),
      make("td", "faint", row.right),
      make("td", "", row.refused.join(", ")),
      make("td", "symptom", row.wrong.join(", ")),
      make("td", "", make("code", "", row.guard)),
      make("td", "", make("code", "", row.contract)),
    ),
  );
  byId("argument-rows").append(...rows);
  byId("arguments").hidden = rows.length === 0;
}
