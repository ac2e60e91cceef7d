// Uses the HTML report as a reader would. test_reports.py appends it to the page.

const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.offsetHeight > 0);
const shownRows = () => shown("#matrix tbody tr");
const shownCards = () => shown(".finding");
const nameOf = (row) => row.cells[0].textContent.replace("demo::", "");

function stateAt(row, layout) {
  const column = [...document.querySelectorAll("#matrix thead th")].findIndex((th) => th.textContent === layout);
  return row.cells[column].ariaLabel;
}

function filter(id, value) {
  document.querySelector("[type=reset]").click();
  const field = document.getElementById(id);
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function chooseOperator(name) {
  shownRows().find((row) => nameOf(row) === name).querySelector("button").click();
  return shownCards()[0];
}

function pictureOf(name) {
  const card = chooseOperator(name);
  const classesIn = (drawing) => [...card.querySelectorAll(`.${drawing} .cell`)].map((cell) => [...cell.classList].slice(1).join(" "));
  return { storage: classesIn("storage"), result: classesIn("result") };
}

function answer(probe) {
  const output = document.createElement("output");
  try {
    output.textContent = JSON.stringify(probe());
  } catch (error) {
    output.textContent = JSON.stringify({ error: error.stack });
  }
  document.body.replaceChildren(output);
}
