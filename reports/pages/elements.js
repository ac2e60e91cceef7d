// Text reaches the page only through these, as text nodes and never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en").format;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const shortName = (op) => op.replace(/^aten::/, "");

function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function legendItems(entries) {
  return entries.map(([className, text]) => make("li", "", make("i", className), text));
}
