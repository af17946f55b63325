// Sorts a table by the column whose heading is pressed. Empty cells stay at the end.
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const number = (row) => {
      const value = parseFloat(text(row).replace(/[,<(]/g, ""));
      return text(row).includes("%") ? 1 + value / 100 : value;
    };
    const isEmpty = (row) => text(row) === "\u2013";
    const compare = (a, b) => number(a) - number(b) || text(a).localeCompare(text(b), undefined, { numeric: true });
    body.append(...[...body.rows].sort((a, b) => isEmpty(a) - isEmpty(b) || sign * compare(a, b)));
  });
}
